"""Choosing what to keep of a tool's export: one copy of each note, and only annotated notes."""

from collections.abc import Hashable

from ..core.errors import InputError
from ..core.records import Record
from ..formats.annotations.drafts import Draft, name_places, report


def choose_copies(drafts: list[Draft], annotator: str | None) -> list[Record]:
    """One record for each note. ``annotator`` lists, with commas, whose copy wins a conflict."""
    notes: dict[Hashable, list[Draft]] = {}
    for number, draft in enumerate(drafts):
        notes.setdefault(number if draft.key is None else (draft.key,), []).append(draft)
    trusted = [name.strip() for name in annotator.split(",")] if annotator else []
    records, revised, settled, conflicts = [], [], [], []
    for copies in notes.values():
        if len(copies) == 1 and not copies[0].partial:
            records.append(copies[0].record)
            continue
        whole = [copy for copy in copies if not copy.partial]
        if not whole:
            records.append(_join_partial(copies))
            continue
        annotated = [copy for copy in whole if copy.mentions or copy.submitted] or whole[:1]
        latest = {copy.annotator: copy.record for copy in annotated}
        revised += [
            copy.record.source
            for copy in annotated
            if _verdict(copy.record) != _verdict(latest[copy.annotator])
        ]
        if len({_verdict(record) for record in latest.values()}) == 1:
            records.append(next(iter(latest.values())))
        elif chosen := next((latest[name] for name in trusted if name in latest), None):
            records.append(chosen)
            settled.append(chosen.source)
        else:
            conflicts.append(latest)
    if conflicts:
        places = [record.source for latest in conflicts for record in latest.values()]
        names = sorted({name for latest in conflicts for name in latest})
        raise InputError(
            f"Annotators disagree on {len(conflicts):,} note(s) ({name_places(places)}). Say whose "
            f"copy to take with --annotator, or list several in order of trust: {','.join(names)}"
        )
    report("Copies left out because their annotator did the note again", revised)
    report("Notes on which --annotator settled a conflict", settled)
    return records


def _verdict(record: Record) -> frozenset[tuple]:
    return frozenset((*record.entities, *record.unusable))


def _join_partial(copies: list[Draft]) -> Record:
    """Every accepted entity, with the text between them unknown."""
    record = copies[0].record
    record.entities = sorted({entity for copy in copies for entity in copy.record.entities})
    record.unusable = sorted({entity for copy in copies for entity in copy.record.unusable})
    record.unknown, position = [], 0
    spans = [(entity.start, entity.end) for entity in record.entities]
    for start, end in [*spans, (len(record.text), len(record.text))]:
        if position < start:
            record.unknown.append((position, start))
        position = max(position, end)
    return record


def settle_empty_notes(records: list[Record], choice: str | None, from_tool: bool) -> list[Record]:
    """Tools also export the notes that nobody opened, and those look like notes with no entity."""
    empty = [record.source for record in records if not (record.entities or record.unusable)]
    if choice == "drop":
        report("Notes left out because they have no entities", empty)
        return [record for record in records if record.entities or record.unusable]
    if choice is None and from_tool:
        if len(empty) > max(2, len(records) / 10):
            raise InputError(
                f"{len(empty):,} of {len(records):,} notes have no entities ({name_places(empty)})."
                " Pass --empty-notes keep if they really have none, or --empty-notes drop if "
                "nobody annotated them."
            )
        report("Notes kept as having no entities, which --empty-notes drop leaves out", empty)
    return records
