"""Choosing what to keep of a tool's export: one copy of each note, and only annotated notes."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from ..core.errors import InputError
from ..core.records import Record
from ..formats.annotations.drafts import Draft
from ..formats.reporting import name_places, report

# Exports that may hold notes which nobody opened, among the annotated ones.
_EXPORTS = ("brat", "doccano", "label-studio", "prodigy", "cmeee")


def choose_copies(drafts: list[Draft], annotator: str | None) -> list[Draft]:
    """One copy of each note. ``annotator`` lists, with commas, whose copy wins a conflict."""
    notes: dict[Hashable, list[Draft]] = {}
    for number, draft in enumerate(drafts):
        notes.setdefault(number if draft.key is None else (draft.key,), []).append(draft)
    trusted = [name.strip() for name in annotator.split(",")] if annotator else []
    chosen, revised, settled, conflicts = [], [], [], []
    for copies in notes.values():
        if len(copies) == 1 and not copies[0].partial:
            chosen.append(copies[0])
            continue
        whole = [copy for copy in copies if not copy.partial]
        if not whole:
            chosen.append(_join_partial(copies))
            continue
        annotated = [copy for copy in whole if copy.mentions or copy.submitted] or whole[:1]
        latest = {copy.annotator: copy for copy in annotated}
        revised += [
            copy.record.source for copy in annotated if not _agree([copy, latest[copy.annotator]])
        ]
        if _agree(list(latest.values())):
            chosen.append(_join_agreeing(list(latest.values())))
        elif copy := next((latest[name] for name in trusted if name in latest), None):
            chosen.append(copy)
            settled.append(copy.record.source)
        else:
            conflicts.append(latest)
    if conflicts:
        places = [copy.record.source for latest in conflicts for copy in latest.values()]
        names = sorted({name for latest in conflicts for name in latest})
        raise InputError(
            f"Annotators disagree on {len(conflicts):,} note(s) ({name_places(places)}). Say whose "
            f"copy to take with --annotator, or list several in order of trust: {','.join(names)}"
        )
    report("Copies left out because their annotator did the note again", revised)
    report("Notes on which --annotator settled a conflict", settled)
    return chosen


def _agree(copies: Sequence[Draft]) -> bool:
    """Scores do not count, and nor does a code that only some of the copies have."""
    if all(copy is copies[0] for copy in copies):
        return True
    verdicts = {
        (
            frozenset((one.key, frozenset(one.attributes.items())) for one in copy.record.entities),
            frozenset(copy.record.unusable),
        )
        for copy in copies
    }
    codes = {(one.key, one.code) for copy in copies for one in copy.record.entities if one.code}
    return len(verdicts) == 1 and len(codes) == len(dict(codes))


def _join_agreeing(copies: list[Draft]) -> Draft:
    """The first copy, with the codes of all."""
    record = copies[0].record
    codes = {one.key: one.code for copy in copies[1:] for one in copy.record.entities if one.code}
    record.entities = [
        replace(entity, code=codes[entity.key]) if entity.key in codes else entity
        for entity in record.entities
    ]
    return copies[0]


def _join_partial(copies: list[Draft]) -> Draft:
    """Every accepted entity, with the text between them unknown."""
    record = copies[0].record
    entities = {entity.key: entity for copy in copies for entity in copy.record.entities}
    record.entities = sorted(entities.values())
    record.unusable = sorted({entity for copy in copies for entity in copy.record.unusable})
    record.unknown, position = [], 0
    spans = [(entity.start, entity.end) for entity in record.entities]
    for start, end in [*spans, (len(record.text), len(record.text))]:
        if position < start:
            record.unknown.append((position, start))
        position = max(position, end)
    return copies[0]


def settle_empty_notes(drafts: list[Draft], choice: str | None, format: str) -> list[Record]:
    """Notes that nobody annotated look like notes with no entity, unless the file says who did.

    Tools export them among the others, and a shared task's test file has only such notes.
    """
    records = [draft.record for draft in drafts]
    empty = [draft for draft in drafts if not (draft.record.entities or draft.record.unusable)]
    if choice == "drop":
        report("Notes left out because they have no entities", [d.record.source for d in empty])
        return [record for record in records if record.entities or record.unusable]
    if choice is None and (format in _EXPORTS or len(empty) == len(drafts)):
        doubtful = [
            draft.record.source
            for draft in empty
            if not draft.submitted and draft.record.looked_for is None
        ]
        # In our own format, an empty list is defined to mean that there are none.
        if format != "jsonl" and len(doubtful) > max(2, len(records) / 10):
            raise InputError(
                f"{len(doubtful):,} of {len(records):,} notes have no entities "
                f"({name_places(doubtful)}). Pass --empty-notes keep if they really have none, or "
                "--empty-notes drop if nobody annotated them."
            )
        report("Notes kept as having no entities, which --empty-notes drop leaves out", doubtful)
    return records
