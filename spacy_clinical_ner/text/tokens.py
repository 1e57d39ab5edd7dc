"""Cutting text into tokens, as arrays of offsets. Whitespace is never a token here."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.jit import kernel

# Kinds of character. Zero marks a character not looked up yet.
SPACE, NEWLINE, LOWER, UPPER, ACCENT, DIGIT, HAN, MARK = range(1, 9)

# Filled as characters turn up: all of Unicode would take a second at start-up.
KINDS = np.zeros(0x110000, np.uint8)
FOLDED = np.zeros(0x110000, np.uint32)


def splits_characters(lang: str) -> bool:
    return lang == "zh"


@dataclass(frozen=True)
class Tokens:
    """The tokens of several notes, over one array of their joined text."""

    text: str
    chars: np.ndarray  # (characters,) without case, accent or full width; digits are 0
    kinds: np.ndarray  # (characters,)
    starts: np.ndarray  # (tokens,) offsets into chars
    ends: np.ndarray  # (tokens,)
    bounds: np.ndarray  # (notes + 1,) note i has the tokens bounds[i]:bounds[i + 1]
    origins: np.ndarray  # (notes,) where each note starts in chars

    def __len__(self) -> int:
        return len(self.starts)

    def select(self, ranges: Sequence[tuple[int, int]]) -> "Tokens":
        """Make each non-empty range of tokens a note of its own."""
        starts = np.concatenate([self.starts[first:last] for first, last in ranges])
        ends = np.concatenate([self.ends[first:last] for first, last in ranges])
        bounds = np.cumsum([0, *(last - first for first, last in ranges)])
        return replace(self, starts=starts, ends=ends, bounds=bounds, origins=starts[bounds[:-1]])

    def cover(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, ...]:
        """For spans of characters: the tokens ``first:last`` that each touches, and whether it
        matches them exactly once whitespace is trimmed from its edges."""
        first = np.searchsorted(self.ends, starts, side="right")
        last = np.searchsorted(self.starts, ends, side="left")
        exact = first < last
        exact[exact] = (self.starts[first[exact]] >= starts[exact]) & (
            self.ends[last[exact] - 1] <= ends[exact]
        )
        return first, last, exact


def tokenize(texts: Sequence[str], *, by_character: bool) -> Tokens:
    """Runs of letters, runs of digits and single marks, or else single characters."""
    # A line break between notes keeps their tokens apart.
    joined = "\n".join([*texts, ""])
    points = np.frombuffer(joined.encode("utf-32-le"), np.uint32)
    kinds = KINDS.take(points)
    if not kinds.all():
        for point in np.unique(points[kinds == 0]).tolist():
            FOLDED[point], KINDS[point] = _describe(chr(point))
        kinds = KINDS.take(points)
    starts, ends = _scan(kinds, by_character)
    origins = np.array([0, *(len(text) + 1 for text in texts)]).cumsum()
    bounds = starts.searchsorted(origins)
    return Tokens(joined, FOLDED.take(points), kinds, starts, ends, bounds, origins[:-1])


def _describe(char: str) -> tuple[int, int]:
    """The character's folded form and its kind."""
    category = unicodedata.category(char)
    if char.isspace():
        kind = NEWLINE if char in "\n\r\x0b\x0c\x85\u2028\u2029" else SPACE
    elif category == "Nd":
        # All digits are alike: a model learns the form of a number, never the number.
        return ord("0"), DIGIT
    elif "\u0300" <= char <= "\u036f":
        kind = ACCENT
    elif category[0] not in "LM":
        kind = MARK
    elif unicodedata.east_asian_width(char) == "W" and not "\uac00" <= char <= "\ud7a3":
        kind = HAN  # Wide scripts, except Korean, put no space between words.
    else:
        kind = UPPER if char.isupper() else LOWER
    decomposed = unicodedata.normalize("NFKD", char.lower())
    bare = [part for part in decomposed if not unicodedata.combining(part)]
    return ord(bare[0] if len(bare) == 1 else char), kind


@kernel
def _scan(kinds: np.ndarray, by_character: bool) -> tuple[np.ndarray, np.ndarray]:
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
    return starts[:count].copy(), ends[:count].copy()
