"""Turning a file's mentions into entities, so that none is shifted and none goes unnoticed."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ..core.errors import InputError
from ..core.records import MAX_NOTE_LENGTH, Entity, Record, Unusable
from ..formats.annotations.drafts import NO_LABEL, SECOND_VALUES, Draft, Mention
from ..formats.reporting import name_places, report
from ..formats.rows import TOO_DEEP, is_too_deep
from .offsets import Convention, agrees, proven_convention

IMPOSSIBLE = "impossible offsets"
MISQUOTED = "the quote differs from the text"
BLANK = "blank"
DISCONTINUOUS = "discontinuous"
UNLABELLED = "it has no label"

_DETAILS_OF_UNUSABLE = "Attributes and codes that were left out with their unusable entities"

# How far from its offsets a misplaced quote is looked for.
_REACH = 1000


def place_entities(files: Iterable[list[Draft]], expected: Convention) -> list[Draft]:
    """Fill in each draft's record. A file's notes all count characters in the same way."""
    drafts = []
    repaired = defaultdict(list)
    repeated = []
    misplaced: list[tuple[str, int | None]] = []
    for file in files:
        for draft in file:
            _check_note(draft)
        convention = proven_convention(file, expected)
        for draft in file:
            record = draft.record
            record.text, mentions = convention.locate(draft)
            if convention != expected and mentions != expected.locate(draft)[1]:
                repaired[convention].append(record.source)
            entities: dict[tuple[int, int, str], Entity] = {}
            for stated, mention in zip(draft.mentions or (), mentions, strict=True):
                if not agrees(record.text, mention):
                    misplaced.append((record.source, _add_misplaced(record, stated, mention)))
                elif entity := _to_entity(record, mention):
                    key = mention[:3]
                    if key in entities:
                        repeated.append(record.source)
                        entity = _merge(entities[key], entity, draft.unread)
                    entities[key] = entity
                    continue
                details = len(mention.attributes or ()) + (mention.code is not None)
                draft.unread += [_DETAILS_OF_UNUSABLE] * details
            record.entities = [entities[key] for key in sorted(entities)]
        drafts += file
    _refuse_if_shifted(misplaced, sum(len(draft.mentions or ()) for draft in drafts))
    for convention, places in repaired.items():
        report(f"Notes whose offsets were put right, as their quotes show {convention}", places)
    report("Entities that are listed twice and were read once", repeated)
    return drafts


def _check_note(draft: Draft) -> None:
    record = draft.record
    if len(record.text) > MAX_NOTE_LENGTH:
        raise InputError(
            f"{record.source}: the note has {len(record.text):,} characters, and the limit is "
            f"{MAX_NOTE_LENGTH:,}. Split it."
        )
    mentions = draft.mentions or ()
    labels = {mention.label for mention in mentions}
    if record.looked_for is not None and (others := labels - record.looked_for - {""}):
        raise InputError(
            f"{record.source}: an entity has the label {min(others)!r}, which is not in "
            'the note\'s "looked_for".'
        )
    if record.meta and any(map(is_too_deep, record.meta.values())):
        raise InputError(f"{record.source}: {TOO_DEEP}.")
    details = [
        (one.attributes, one.code, one.term) for one in mentions if one.attributes or one.code
    ]
    rest = [record.meta, record.unusable, details]
    extras = json.dumps(rest, ensure_ascii=False, default=str) if any(rest) else ""
    try:
        "".join([record.text, str(record.id), extras, *labels, *(record.looked_for or ())]).encode()
    except UnicodeEncodeError:
        raise InputError(
            f"{record.source}: the note holds a lone surrogate, which is half a character. "
            "The program that wrote it probably cut a text short."
        ) from None


def _to_entity(record: Record, mention: Mention) -> Entity | None:
    """The mention's entity. If it gives none, it goes into the record as unknown or unusable."""
    start, end, label, _, gaps, score, attributes, code, term, code_score = mention
    if not label:
        record.unknown.append((start, end))
    elif label == NO_LABEL:
        record.unusable.append(Unusable(start, end, label, UNLABELLED))
    elif not record.text[start:end].strip():
        record.unusable.append(Unusable(start, end, label, BLANK))
    # brat saves a selection across a line break as fragments.
    elif gaps and any(record.text[first:last].strip() for first, last in gaps):
        record.unusable.append(Unusable(start, end, label, DISCONTINUOUS))
    else:
        return Entity(start, end, label, score, attributes or {}, code, term, code_score)
    return None


def _merge(first: Entity, repeat: Entity, unread: list[str]) -> Entity:
    """One entity of two with the same offsets and label. Where they differ, the first holds."""
    merged = replace(
        first, attributes=repeat.attributes | first.attributes, code=first.code or repeat.code
    )
    lost = len(repeat.attributes.items() - merged.attributes.items())
    unread += [SECOND_VALUES] * (lost + (repeat.code not in (None, merged.code)))
    return merged


def _add_misplaced(record: Record, stated: Mention, mention: Mention) -> int | None:
    """Returns how far away the nearest copy of the quote is, if there is one."""
    start, end, label, quote, *_ = mention
    if not label:
        return None
    if 0 <= start <= end <= len(record.text):
        record.unusable.append(Unusable(start, end, label, MISQUOTED))
    else:
        record.unusable.append(Unusable(stated.start, stated.end, label, IMPOSSIBLE))
    if not quote:
        return None
    start = max(stated.start, 0)
    before = record.text.rfind(quote, max(start - _REACH, 0), start + len(quote))
    after = record.text.find(quote, start, start + _REACH + len(quote))
    shifts = [found - start for found in (before, after) if found >= 0]
    if not shifts:
        return None
    # The entity is probably there, so that stretch must not be learnt as "no entity".
    shift = min(shifts, key=abs)
    record.unknown.append((start + shift, start + shift + len(quote)))
    return shift


def _refuse_if_shifted(misplaced: list[tuple[str, int | None]], total: int) -> None:
    count = len(misplaced)
    if count <= max(2, total / 2) and count <= max(10, total / 10):
        return
    shift, times = Counter(shift for _, shift in misplaced).most_common(1)[0]
    if shift is None or times <= count / 2:
        cause = "Was the text edited after it was annotated, or do the offsets count bytes?"
    elif shift == 0:
        cause = "Most start in the right place and end in the wrong one."
    else:
        side = "after" if shift > 0 else "before"
        cause = f"Most quotes stand {abs(shift)} character(s) {side} their offsets."
    raise InputError(
        f"The offsets of {count:,} of {total:,} entities do not fit the text "
        f"({name_places([place for place, _ in misplaced])}), and no quotes prove that line ends, "
        f"UTF-16 units or an inclusive end are why. {cause}"
    )
