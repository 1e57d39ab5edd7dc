"""spaCy's IOB: a note on each line, as ``word|tag`` or ``word|POS|tag`` with spaces between."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import InputError
from ..decoding import split_lines
from .conll import DOCUMENT_MARK, new_record
from .drafts import Draft
from .tags import TaggedNote, parse_tag, to_drafts

_ITEM = re.compile(r"[^ \t]+")


def recognises(first_line: str) -> bool:
    """Whether the file's first line gives this format away."""
    items = _ITEM.findall(first_line)
    return bool(items) and all("|" in item and parse_tag(item.rpartition("|")[2]) for item in items)


def read(text: str, path: Path) -> Iterator[Draft]:
    """If no line has more than one word, blank lines separate the notes instead."""
    lines = [_ITEM.findall(line) if line.strip() else [] for line in split_lines(text)]
    word_per_line = all(len(items) <= 1 for items in lines)
    # A word may hold a bar of its own.
    bars = min((item.count("|") for items in lines for item in items if "|" in item), default=1)
    notes: list[TaggedNote] = []
    document, is_open = 0, False
    for number, items in enumerate(lines, 1):
        if not items or items[0].startswith(DOCUMENT_MARK):
            document, is_open = document + bool(items), False
            continue
        if not is_open:
            notes.append(TaggedNote(new_record(path, len(notes) + 1, number, document), [], []))
        is_open = word_per_line
        for item in items:
            word, *rest = item.rsplit("|", bars)
            if not (word and rest and (tag := parse_tag(rest[-1]))):
                raise InputError(f"{path}, line {number}: expected word|tag or word|POS|tag.")
            notes[-1].tokens.append(word)
            notes[-1].tags.append(tag)
    return to_drafts(notes)
