"""The ways in which files count characters, and finding a file's way from its quotes."""

import itertools
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import regex

from ..core.errors import InputError
from ..formats.annotations.drafts import Draft, Mention
from ..formats.decoding import BOM
from ..formats.reporting import name_places

# What does not count as its length in code points, and what it counts as.
UNITS = {
    "code-points": [],
    "utf-16": [(r"[\U00010000-\U0010ffff]", 2)],
    "graphemes": [(r"\X", 1)],
}
_LINE_ENDS = {"": [], "CRLF as one": [(r"\r\n", 1)], "LF as two": [(r"(?<!\r)\n", 2)]}
_QUOTE = attrgetter("quote")
# Enough notes to tell conventions apart, and few enough to try them all on.
_SAMPLE = 50
# Fewer quotes than this may be slips, and say nothing about the entities that quote nothing.
_FEWEST_PROOFS = 3


class Convention(NamedTuple):
    """How a file's offsets relate to its text. The default is ours."""

    unit: str = "code-points"
    line_ends: str = ""
    inclusive_end: bool = False
    skips_bom: bool = False

    def __str__(self) -> str:
        end = "an inclusive end" if self.inclusive_end else "an exclusive end"
        parts = [self.unit, self.line_ends, "no BOM" if self.skips_bom else "", end]
        return ", ".join(filter(None, parts))

    def locate(self, draft: Draft) -> tuple[str, list[Mention]]:
        """The note's text, and its mentions in our offsets: -1 where one splits a character."""
        text, mentions = draft.record.text, draft.mentions or []
        if self.skips_bom:
            text = text.removeprefix(BOM)
        pieces = list(self._irregular_pieces(text)) if mentions else []
        if not pieces and not self.inclusive_end:
            return text, mentions
        starts = [start for start, _, _ in pieces]

        def ours(offset: int) -> int:
            before = bisect_right(starts, offset - 1)
            if not before:
                return offset
            _, their_end, our_end = pieces[before - 1]
            return our_end + offset - their_end if offset >= their_end else -1

        extra = self.inclusive_end
        return text, [
            mention._replace(
                start=ours(mention.start),
                end=ours(mention.end + extra),
                gaps=tuple((ours(first + extra), ours(last)) for first, last in mention.gaps),
            )
            for mention in mentions
        ]

    def _irregular_pieces(self, text: str) -> Iterator[tuple[int, int, int]]:
        """Where the counts part: each piece's start and end for the file, and its end for us."""
        pattern, widths = _pattern(self.unit, self.line_ends)
        drift = 0
        for piece in pattern.finditer(text) if widths else ():
            start, end = piece.span()
            width = widths[piece.lastindex - 1]
            if width != end - start:
                yield start + drift, start + drift + width, end
                drift += width - (end - start)


@cache
def _pattern(unit: str, line_ends: str) -> tuple[regex.Pattern, list[int]]:
    rules = [*_LINE_ENDS[line_ends], *UNITS[unit]]
    return regex.compile("|".join(f"({rule})" for rule, _ in rules)), [width for _, width in rules]


def agrees(text: str, mention: Mention) -> bool:
    """Whether the mention lies in the text and, but for case and whitespace, is what it quotes."""
    start, end, quote = mention.start, mention.end, mention.quote
    if not 0 <= start <= end <= len(text):
        return False
    if quote is None or text[start:end] == quote:
        return True
    edges = [start, *itertools.chain(*mention.gaps), end]
    covered = "".join(text[first:last] for first, last in zip(edges[::2], edges[1::2], strict=True))
    return "".join(covered.casefold().split()) == "".join(quote.casefold().split())


def proven_convention(drafts: Sequence[Draft], expected: Convention) -> Convention:
    """``expected``, unless more of the file's quotes agree with another convention.

    Entities that quote nothing cannot be checked afterwards, so moving them takes more proof.
    """
    quoting = [draft for draft in drafts if any(map(_QUOTE, draft.mentions or ()))]
    doubtful = (draft for draft in quoting if _misquotes(expected, [draft])[0])
    sample = list(itertools.islice(doubtful, _SAMPLE))
    if not sample:
        return expected
    ways = itertools.product(UNITS, _LINE_ENDS, (False, True), (False, True))
    # Of equally good conventions the first wins, and the plainest come first.
    candidates = [expected, *itertools.starmap(Convention, ways)]
    best = min(candidates, key=lambda way: _misquotes(way, sample))
    if best == expected:
        return expected
    before, after = (_misquotes(way, quoting)[0] for way in (expected, best))
    moved = list(_moved(drafts, expected, best))
    # A right entity that gains a space still agrees with its quote, but speaks against the move.
    spoilt = sum(was_exact for _, was_exact in moved)
    if after >= before or spoilt >= before:
        return expected
    unchecked = sum(mention.quote is None for mention, _ in moved)
    if not unchecked:
        return best
    if before - after < _FEWEST_PROOFS or after > before / 10:
        return expected
    if unchecked > before - after:
        raise InputError(
            f"{before - after:,} quotes show that the offsets count {best} "
            f"({name_places([draft.record.source for draft in sample])}). That would also move "
            f"{unchecked:,} entities that quote nothing. Correct the offsets or those quotes, or "
            "name the unit with --offset-unit."
        )
    return best


def _moved(
    drafts: Sequence[Draft], old: Convention, new: Convention
) -> Iterator[tuple[Mention, bool]]:
    """Each mention that ``new`` would move off its quote or unchecked, and whether it was exact."""
    for draft in drafts:
        (old_text, olds), (new_text, news) = old.locate(draft), new.locate(draft)
        for before, after in zip(olds, news, strict=True):
            if before != after and after.quote != new_text[after.start : after.end]:
                yield before, before.quote == old_text[before.start : before.end]


def _misquotes(convention: Convention, drafts: Sequence[Draft]) -> tuple[int, int]:
    """How many quotes disagree with the text, and how many are not the text to the letter."""
    inexact = [
        agrees(text, mention)
        for text, mentions in map(convention.locate, drafts)
        for mention in mentions
        if mention.quote not in (None, text[mention.start : mention.end])
    ]
    return inexact.count(False), len(inexact)
