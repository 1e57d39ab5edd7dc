"""The compiled passes that take code points to tokens."""

import numpy as np

from ..core.jit import kernel
from .characters import ACCENT, DIGIT, GAP, INVISIBLE, KIND_BITS, LOWER, NEWLINE, SPACE

_TAB, _LF, _CR, _HYPHEN, _SOFT_HYPHEN = 0x09, 0x0A, 0x0D, 0x2D, 0xAD


@kernel
def look_up(points: np.ndarray, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each character's folded form and kind, and whether the table knew them all."""
    chars, kinds = np.empty(len(points), np.uint32), np.empty(len(points), np.uint8)
    known = True
    for position in range(len(points)):
        entry = entries[points[position]]
        chars[position], kinds[position] = entry >> KIND_BITS, entry & ((1 << KIND_BITS) - 1)
        known &= entry != 0
    return chars, kinds, known


@kernel
def hide_hyphenation(points: np.ndarray, kinds: np.ndarray, origins: np.ndarray) -> bool:
    """Mark the hyphen and line break in "carci-\\nnoma" as invisible. Is anything invisible?"""
    found = False
    for note in range(len(origins) - 1):
        stop = origins[note + 1] - 1
        for position in range(origins[note], stop):
            point = int(points[position])
            if point in (_HYPHEN, _SOFT_HYPHEN) and position > origins[note]:
                after = position + 1 + (points[position + 1] == _CR)
                breaks_line = after + 1 < stop and points[after] == _LF
                if breaks_line and kinds[position - 1] == LOWER and kinds[after + 1] == LOWER:
                    kinds[position] = kinds[position + 1] = kinds[after] = INVISIBLE
            found |= kinds[position] == INVISIBLE
    return found


@kernel
def find_tokens(kinds: np.ndarray, by_character: bool) -> tuple[np.ndarray, np.ndarray]:
    """Where each token starts and ends."""
    starts, ends = np.empty(len(kinds), np.int64), np.empty(len(kinds), np.int64)
    count, previous = 0, SPACE
    for position in range(len(kinds)):
        kind = LOWER if LOWER <= kinds[position] <= ACCENT else int(kinds[position])
        if kind > NEWLINE:
            if by_character or kind != previous or kind > DIGIT:
                starts[count] = position
                count += 1
            ends[count - 1] = position + 1
        previous = kind
    return starts[:count], ends[:count]


@kernel
def read_whitespace(
    points: np.ndarray, kinds: np.ndarray, starts: np.ndarray, ends: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    """Give each run of whitespace one kind, so that an indent does not hide a line break.

    Returns for each token whether a blank line comes before it.
    """
    after_blank_line = np.empty(len(starts), np.bool_)
    for note in range(len(bounds) - 1):
        first, last = bounds[note], bounds[note + 1]
        if first < last:
            kinds[starts[first] - 1] = kinds[ends[last - 1]] = NEWLINE
            after_blank_line[first] = False
        for token in range(first + 1, last):
            start, end = ends[token - 1], starts[token]
            breaks, wide = 0, end - start >= 3
            for position in range(start, end):
                wide |= points[position] == _TAB
                breaks += kinds[position] == NEWLINE and points[position] != _CR
            if not breaks:  # A CR counts only where there is no LF, as some files have CR CR LF.
                for position in range(start, end):
                    breaks += points[position] == _CR
            after_blank_line[token] = breaks > 1
            if start < end:
                kind = NEWLINE if breaks == 1 else GAP if breaks or wide else SPACE
                kinds[start] = kinds[end - 1] = kind
    return after_blank_line
