"""From tokens with tags to notes with entities, for every format that tags tokens.

BIO, IOB1, BIOES, BMES and BILUO are one scheme here, under different letters.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ...core.errors import InputError
from ...core.records import Record, Unusable
from .drafts import Draft, Mention

BROKEN_TAGS = "its tags lack a beginning or an end"

_TAG = re.compile(r"[O-]|([BIMELSU])(?:[-_](\S.*))?", re.IGNORECASE)
_SAME_AS = {"M": "I", "L": "E", "U": "S"}


class Tag(NamedTuple):
    """``position`` is B, I, E, S, O, or - for unknown. The last two have an empty label."""

    position: str
    label: str


class TaggedNote(NamedTuple):
    """A note's tokens, each with its tag. An empty ``record.text`` is made from the tokens."""

    record: Record
    tokens: list[str]
    tags: list[Tag]


@lru_cache(maxsize=4096)
def parse_tag(text: str) -> Tag | None:
    """The tag that ``text`` spells, such as O or B-DRUG, if it is one."""
    if not (tag := _TAG.fullmatch(text)):
        return None
    position = text[0].upper()
    return Tag(_SAME_AS.get(position, position), (tag[2] or "ENTITY") if tag[1] else "")


def is_wide(char: str) -> bool:
    """Whether the character is of a script that is written without spaces, such as Chinese."""
    return unicodedata.east_asian_width(char) in ("W", "F")


def to_drafts(notes: Sequence[TaggedNote]) -> Iterator[Draft]:
    """The notes of one file, which together show its tag scheme and whether tokens are words."""
    lengths = [len(token) for note in notes for token in note.tokens]
    # Files by character often keep the odd number or abbreviation whole.
    by_character = lengths.count(1) > 0.9 * len(lengths)
    positions = {tag.position for note in notes for tag in set(note.tags)}
    unfinished = None
    for record, tokens, tags in notes:
        if record.text:
            ends = _find_ends(record, tokens)
        else:
            words = tokens if by_character else _with_spaces(tokens)
            record.text, ends = "".join(words), list(accumulate(map(len, words)))
        mentions = []
        carried, unfinished = unfinished, None
        for first, last in _runs(tags):
            start, end, label = ends[first] - len(tokens[first]), ends[last], tags[first].label
            begun = tags[first].position in "BS" or "B" not in positions
            ended = tags[last].position in "ES"
            if not label or "E" not in positions or (begun and ended):
                mentions.append(Mention(start, end, label))
            elif not begun and first == 0 and label == carried:
                # The rest of an entity that a blank line cut, which is counted where it begins.
                record.unknown.append((start, end))
            else:
                record.unusable.append(Unusable(start, end, label, BROKEN_TAGS))
            if not ended and last == len(tags) - 1:
                unfinished = label
        yield Draft(record, mentions)


def _find_ends(record: Record, tokens: list[str]) -> list[int]:
    """Where each token ends in the note's own text."""
    ends = [0]
    for number, token in enumerate(tokens, 1):
        start = record.text.find(token, ends[-1])
        if start < 0 or record.text[ends[-1] : start].strip():
            raise InputError(f"{record.source}: token {number} is not what the text has there.")
        ends.append(start + len(token))
    return ends[1:]


def _with_spaces(tokens: list[str]) -> list[str]:
    """Put a space before each word, except next to a script that is written without them."""
    return [
        token if not previous or _joins(previous[-1]) or _joins(token[0]) else f" {token}"
        for previous, token in zip(["", *tokens], tokens, strict=False)
    ]


def _joins(char: str) -> bool:
    return char.isspace() or is_wide(char)


def _runs(tags: list[Tag]) -> list[list[int]]:
    """The first and last token of each entity and each unknown token."""
    runs: list[list[int]] = []
    for index, tag in enumerate(tags):
        if tag.position == "O":
            continue
        previous = tags[index - 1]
        is_open = index > 0 and previous.position in "BI" and previous.label == tag.label
        if is_open and tag.position in "IE":
            runs[-1][1] = index
        else:
            runs.append([index, index])
    return runs
