"""Each mention's likely codes, with the term and the annotated wording that suit it best."""

from typing import NamedTuple

import numpy as np

from ..core.jit import kernel, subkernel
from .index import Index, overlap, search, similarity
from .units import Wordings

# Of terms and of wordings: so many are retrieved, and so many more of each code are compared.
RETRIEVED, _MOST_MEMBERS = 16, 4
# The families of the best term and the best wording are candidates whole, unless they are large.
_FAMILIES, _LARGEST_FAMILY = 2, 24
# The columns of ``Candidates.rows``.
MENTION, CODE, TERM, WORDING = range(4)
# ``Candidates.measures`` has four for the term, four for the wording, and then those below.
SIMILARITY, _MENTION_COVERED, ENTRY_COVERED, EXACT = range(4)
_NOTES, _WORDINGS, _FAMILY_TERM, _FAMILY_WORDING, _FAMILY_BEHIND = range(8, 13)
MEASURES = 13
# For ``hidden``: all the annotations of the mention's own wording.
ALL = -2


class Candidates(NamedTuple):
    """Mention ``i`` has the rows ``bounds[i]:bounds[i + 1]``. A missing entry is -1."""

    rows: np.ndarray
    measures: np.ndarray
    bounds: np.ndarray


def find_candidates(
    index: Index, mentions: Wordings, labels: np.ndarray, hidden: np.ndarray | None = None
) -> Candidates:
    """Training must not show a mention its own annotation. So ``hidden`` gives for each the code
    that one note fewer gave to its wording, or ``ALL``.
    """
    hidden = np.full(len(labels), -1) if hidden is None else hidden
    # A list alone could not choose within a family.
    with_families = bool(index.notes[-1])
    asked = *mentions.units, mentions.wholes, labels, hidden
    return Candidates(*_find(tuple(index), *asked, with_families))


class _Mention(NamedTuple):
    units: np.ndarray
    size: float
    whole: int
    label: int
    hidden: int


@kernel
def _find(
    arrays: tuple,
    units: np.ndarray,
    offsets: np.ndarray,
    wholes: np.ndarray,
    labels: np.ndarray,
    hidden: np.ndarray,
    with_families: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    index, most = Index(*arrays), (2 * RETRIEVED + _FAMILIES * _LARGEST_FAMILY) * len(labels)
    rows, measures = np.empty((most, 4), np.int64), np.empty((most, MEASURES), np.float32)
    bounds, count = np.zeros(len(labels) + 1, np.int64), 0
    shared, best = np.zeros(len(index.codes), np.float32), np.empty((2, RETRIEVED), np.int64)
    for number in range(len(labels)):
        own, size, first = units[offsets[number] : offsets[number + 1]], 0.0, count
        for unit in own:
            size += index.weights[unit]
        mention = _Mention(own, size, wholes[number], labels[number], hidden[number])
        search(index, own, mention.label, shared, best)
        for entry in map(int, best.ravel()):
            if entry < 0 or _notes(index, mention, entry) < 0:
                continue
            row = _row_of(index, mention, index.codes[entry], rows, measures, first, count)
            _compare(index, mention, entry, rows[row], measures[row])
            count = max(count, row + 1)
        if with_families:
            count = _add_families(index, mention, rows, measures, first, count)
            _compare_families(index, rows[first:count], measures[first:count])
        rows[first:count, MENTION] = number
        bounds[number + 1] = count
    return rows[:count], measures[:count], bounds


@subkernel
def _row_of(
    index: Index,
    mention: _Mention,
    code: int,
    rows: np.ndarray,
    measures: np.ndarray,
    first: int,
    count: int,
) -> int:
    """The code's row among ``first:count``. If it has none yet, row ``count`` is filled in."""
    for row in range(first, count):
        if rows[row, CODE] == code:
            return row
    rows[count, CODE], rows[count, TERM], rows[count, WORDING], measures[count] = code, -1, -1, 0
    _compare_members(index, mention, rows[count], measures[count])
    return count


@subkernel
def _add_families(
    index: Index, mention: _Mention, rows: np.ndarray, measures: np.ndarray, first: int, count: int
) -> int:
    """A code may differ from a likely one only in a part, as in grade. Returns the new count."""
    for kind in range(_FAMILIES if count > first else 0):
        best = first
        for row in range(first, count):
            best = row if measures[row, 4 * kind] > measures[best, 4 * kind] else best
        start, end = index.families[rows[best, CODE]]
        for code in range(start, end if end - start <= _LARGEST_FAMILY else start):
            row = _row_of(index, mention, code, rows, measures, first, count)
            count += row == count and max(rows[row, TERM], rows[row, WORDING]) >= 0
    return count


@subkernel
def _compare_families(index: Index, rows: np.ndarray, measures: np.ndarray) -> None:
    """The best likeness within each candidate's family, and how far that is from the very best."""
    best = 0.0
    for row in range(len(rows)):
        own = measures[row]
        best = max(best, own[SIMILARITY], own[4 + SIMILARITY])
        for other in range(len(rows)):
            if index.families[rows[row, CODE], 0] == index.families[rows[other, CODE], 0]:
                own[_FAMILY_TERM] = max(own[_FAMILY_TERM], measures[other, SIMILARITY])
                own[_FAMILY_WORDING] = max(own[_FAMILY_WORDING], measures[other, 4 + SIMILARITY])
    for own in measures:
        own[_FAMILY_BEHIND] = best - max(own[_FAMILY_TERM], own[_FAMILY_WORDING])


@subkernel
def _notes(index: Index, mention: _Mention, entry: int) -> int:
    """How many notes the entry stands for. -1 if it must not be seen."""
    notes = index.notes[entry]
    if index.labels[entry] not in (-1, mention.label):
        return -1
    if notes and index.wholes[entry] == mention.whole:
        left = 0 if mention.hidden == ALL else notes - (mention.hidden == index.codes[entry])
        return left if left else -1
    return notes


@subkernel
def _compare_members(
    index: Index, mention: _Mention, row: np.ndarray, measures: np.ndarray
) -> None:
    """Count the code's annotations, and try its first terms and its commonest wordings."""
    terms = wordings = notes = 0
    for entry in index.members[index.member_starts[row[CODE]] : index.member_starts[row[CODE] + 1]]:
        own = _notes(index, mention, entry)
        if own >= 0:
            terms, wordings, notes = terms + (own == 0), wordings + (own > 0), notes + own
            if (wordings if own else terms) <= _MOST_MEMBERS:
                _compare(index, mention, entry, row, measures)
    measures[_NOTES], measures[_WORDINGS] = np.log1p(notes) / 3, np.log1p(wordings) / 3


@subkernel
def _compare(
    index: Index, mention: _Mention, entry: int, row: np.ndarray, measures: np.ndarray
) -> None:
    """Keep the entry as the code's term or wording, if it suits the mention better."""
    kind, size = int(index.notes[entry] > 0), index.sizes[entry]
    if row[TERM + kind] == entry:
        return
    own, shared = measures[4 * kind :], overlap(index, mention.units, entry)
    exact = 0.0
    if index.wholes[entry] == mention.whole:
        exact = 1 + np.log(max(_notes(index, mention, entry), 1)) / 2
    alike = 1.0 if exact else similarity(shared, mention.size, size)
    if row[TERM + kind] < 0 or alike + exact > own[SIMILARITY] + own[EXACT]:
        row[TERM + kind], own[SIMILARITY], own[EXACT] = entry, alike, exact
        own[_MENTION_COVERED] = shared / (mention.size + 1e-9)
        own[ENTRY_COVERED] = shared / (size + 1e-9)
