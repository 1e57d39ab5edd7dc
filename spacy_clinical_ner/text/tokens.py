"""Cutting text into tokens, as arrays of offsets. Whitespace is never a token here."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ..core.jit import kernel
from . import scanning
from .characters import INVISIBLE, character_table
from .rules import TextRules


@dataclass(slots=True)
class Tokens:
    """The tokens of several notes.

    The notes are joined, with a line break after each. ``points``, ``chars`` and ``kinds`` hold
    the visible characters of that text, and ``starts`` and ``ends`` index them. ``cover`` and
    ``text_offsets`` translate from and to offsets in the joined text itself.
    """

    points: np.ndarray  # (characters,) code points, as written
    chars: np.ndarray  # (characters,) without case, accent or full width; digits are 0
    kinds: np.ndarray  # (characters,)
    # (characters,) where each stands in the joined text. None if all of the text is visible.
    positions: np.ndarray | None
    origins: np.ndarray  # (notes,) where each note starts in the joined text
    starts: np.ndarray  # (tokens,)
    ends: np.ndarray  # (tokens,)
    after_blank_line: np.ndarray  # (tokens,) booleans
    bounds: np.ndarray  # (notes + 1,) note i has the tokens bounds[i]:bounds[i + 1]

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def paragraphs(self) -> np.ndarray:
        """As ``bounds``, but also cut at blank lines. No entity crosses one of these."""
        return _paragraphs(self.bounds, self.after_blank_line)

    def select(self, firsts: np.ndarray, lasts: np.ndarray) -> Tokens:
        """Make each range of tokens ``first:last`` a note of its own, for a network to read."""
        chosen, bounds = join_ranges(firsts, lasts)
        text = self.points, self.chars, self.kinds, self.positions, self.origins
        tokens = self.starts[chosen], self.ends[chosen], self.after_blank_line[chosen]
        return Tokens(*text, *tokens, bounds)

    def text_offsets(self, visible: np.ndarray) -> np.ndarray:
        """Where these visible characters stand in the joined text."""
        return visible if self.positions is None else self.positions[visible]

    def visible_offsets(self, offsets: np.ndarray) -> np.ndarray:
        """The other way: how many visible characters come before these offsets."""
        return offsets if self.positions is None else self.positions.searchsorted(offsets)

    def cover(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, ...]:
        """For spans of the joined text: the tokens ``first:last`` that each touches, and whether
        it matches them exactly once whitespace and invisible characters are trimmed from it."""
        starts, ends = self.visible_offsets(starts), self.visible_offsets(ends)
        first = np.searchsorted(self.ends, starts, side="right")
        last = np.searchsorted(self.starts, ends, side="left")
        exact = first < last
        exact[exact] = (self.starts[first[exact]] >= starts[exact]) & (
            self.ends[last[exact] - 1] <= ends[exact]
        )
        return first, last, exact


def read_characters(text: str, rules: TextRules) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each character's code point, folded form and kind."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    table = character_table(rules.skip_invisible, rules.simplify)
    chars, kinds, known = scanning.look_up(points, table.entries)
    if not known:
        table.add(points)
        chars, kinds, _ = scanning.look_up(points, table.entries)
    return points, chars, kinds


def tokenize(texts: Sequence[str], rules: TextRules) -> Tokens:
    """The tokens of these notes, by a model's rules."""
    points, chars, kinds = read_characters("\n".join([*texts, ""]), rules)
    origins = visible_origins = np.array([0, *accumulate(len(text) + 1 for text in texts)])
    positions = None
    if rules.skip_invisible and scanning.hide_hyphenation(points, kinds, origins):
        positions = np.flatnonzero(kinds != INVISIBLE)
        points, chars, kinds = points[positions], chars[positions], kinds[positions]
        points.flags.writeable = False  # As it is otherwise, or Numba would compile twice.
        visible_origins = positions.searchsorted(origins)
    starts, ends = scanning.find_tokens(kinds, rules.by_character)
    bounds = starts.searchsorted(visible_origins)
    if rules.read_layout:
        after_blank_line = scanning.read_whitespace(points, kinds, starts, ends, bounds)
    else:
        after_blank_line = np.zeros(len(starts), bool)
    return Tokens(
        points, chars, kinds, positions, origins[:-1], starts, ends, after_blank_line, bounds
    )


@kernel
def join_ranges(firsts: np.ndarray, lasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of all the ranges ``first:last`` in one array, and the ranges' bounds in it."""
    bounds = np.empty(len(firsts) + 1, np.int64)
    bounds[0] = 0
    for i in range(len(firsts)):
        bounds[i + 1] = bounds[i] + lasts[i] - firsts[i]
    numbers = np.empty(bounds[-1], np.int64)
    for i in range(len(firsts)):
        for step in range(lasts[i] - firsts[i]):
            numbers[bounds[i] + step] = firsts[i] + step
    return numbers, bounds


@kernel
def _paragraphs(bounds: np.ndarray, after_blank_line: np.ndarray) -> np.ndarray:
    cuts, count = np.empty(len(after_blank_line) + 1, np.int64), 0
    for note in range(len(bounds) - 1):
        for token in range(bounds[note], bounds[note + 1]):
            if token == bounds[note] or after_blank_line[token]:
                cuts[count] = token
                count += 1
    cuts[count] = len(after_blank_line)
    return cuts[: count + 1]
