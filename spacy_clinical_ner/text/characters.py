"""What a model sees of each character: its kind, and its form without case, accent or width."""

import unicodedata
from functools import cache
from pathlib import Path

import numpy as np

# Kinds of character. Features are hashed from these numbers, so never change one.
# GAP is whitespace that sets things apart: a tab, three spaces or a blank line.
GAP, SPACE, NEWLINE, LOWER, UPPER, ACCENT, DIGIT, HAN, MARK, INVISIBLE = range(10)
KIND_BITS = 4

_LINE_BREAKS = "\n\r\x0b\x0c\x85\u2028\u2029"


class CharacterTable:
    """For each code point, ``folded form << KIND_BITS | kind``, or 0 if it has not turned up yet.

    Looking up all of Unicode would take a second at start-up.
    """

    def __init__(self, *, skip_invisible: bool, simplify: bool) -> None:
        self.skip_invisible, self.simplify = skip_invisible, simplify
        self.entries = np.zeros(0x110000, np.uint32)

    def add(self, points: np.ndarray) -> None:
        """Look up those of the code points that are new."""
        for point in np.unique(points[self.entries.take(points) == 0]).tolist():
            folded, kind = self._describe(chr(point))
            self.entries[point] = ord(folded) << KIND_BITS | kind

    def _describe(self, char: str) -> tuple[str, int]:
        if self.skip_invisible and is_invisible(char):
            return char, INVISIBLE
        if self.simplify:
            # Text from a PDF often has a radical in place of the character that looks the same.
            char = unicodedata.normalize("NFKC", char) if "\u2f00" <= char <= "\u2fd5" else char
        kind = _kind(char)
        if kind == DIGIT:
            # All digits are alike: a model learns the form of a number, never the number.
            return "0", DIGIT
        decomposed = unicodedata.normalize("NFKD", char.lower())
        bare = [part for part in decomposed if not unicodedata.combining(part)]
        folded = bare[0] if len(bare) == 1 else char
        return (_simplified().get(folded, folded) if self.simplify else folded), kind


@cache
def character_table(skip_invisible: bool, simplify: bool) -> CharacterTable:
    """The one table for these rules."""
    return CharacterTable(skip_invisible=skip_invisible, simplify=simplify)


def is_invisible(char: str) -> bool:
    """Whether the character takes no room on the page, as a soft hyphen or a control code."""
    if unicodedata.category(char) in ("Cf", "Cc"):
        return not char.isspace()
    return char == "\u034f" or "VARIATION SELECTOR" in unicodedata.name(char, "")


def _kind(char: str) -> int:
    category = unicodedata.category(char)
    if char.isspace():
        return NEWLINE if char in _LINE_BREAKS else SPACE
    if category == "Nd":
        return DIGIT
    if "\u0300" <= char <= "\u036f":
        return ACCENT
    if category[0] not in "LM":
        return MARK
    if unicodedata.east_asian_width(char) == "W" and not "\uac00" <= char <= "\ud7a3":
        return HAN  # Wide scripts, except Korean, put no space between words.
    return UPPER if char.isupper() else LOWER


@cache
def _simplified() -> dict[str, str]:
    lines = Path(__file__).with_name("simplified.txt").read_text("utf-8").splitlines()
    return {pair[0]: pair[1] for line in lines if line[0] != "#" for pair in line.split()}
