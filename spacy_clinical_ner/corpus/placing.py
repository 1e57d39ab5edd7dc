"""Turning a file's mentions into entities, so that none is shifted and none goes unnoticed."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable

from ..core.errors import InputError
from ..core.records import MAX_NOTE_LENGTH, Entity, Record, Unusable
from ..formats.annotations.drafts import Draft, Mention, name_places, report
from .offsets import Convention, agrees, proven_convention

IMPOSSIBLE = "impossible offsets"
MISQUOTED = "the quote differs from the text"
BLANK = "blank"
DISCONTINUOUS = "discontinuous"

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
            for stated, mention in zip(draft.mentions or (), mentions, strict=True):
                if agrees(record.text, mention):
                    _add(record, mention)
                else:
                    misplaced.append((record.source, _add_misplaced(record, stated, mention)))
            distinct = sorted(set(record.entities))
            repeated += [record.source] * (len(record.entities) - len(distinct))
            record.entities = distinct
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
    labels = [entity.label for entity in (*(draft.mentions or ()), *record.unusable)]
    meta = json.dumps(record.meta, ensure_ascii=False, default=str) if record.meta else ""
    try:
        "".join([record.text, str(record.id), meta, *labels]).encode("utf-8")
    except UnicodeEncodeError:
        raise InputError(
            f"{record.source}: the note holds a lone surrogate, which is half a character. "
            "The program that wrote it probably cut a text short."
        ) from None


def _add(record: Record, mention: Mention) -> None:
    start, end, label, _, gaps = mention
    if not label:
        record.unknown.append((start, end))
    elif not record.text[start:end].strip():
        record.unusable.append(Unusable(start, end, label, BLANK))
    # brat saves a selection across a line break as fragments.
    elif gaps and any(record.text[first:last].strip() for first, last in gaps):
        record.unusable.append(Unusable(start, end, label, DISCONTINUOUS))
    else:
        record.entities.append(Entity(start, end, label))


def _add_misplaced(record: Record, stated: Mention, mention: Mention) -> int | None:
    """Returns how far away the nearest copy of the quote is, if there is one."""
    start, end, label, quote, _ = mention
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
