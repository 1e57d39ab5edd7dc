"""CoNLL columns: a token and its tag on each line, and a blank line after each note.

BIO, IOB1, BIOES, BMES and BILUO are one scheme here, under different letters.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ...core.errors import InputError
from ...core.records import Record, Unusable
from .drafts import Draft, Mention

BROKEN_TAGS = "its tags lack a beginning or an end"

_TAG = re.compile(r"[O-]|([BIMELSU])(?:[-_](\S.*))?", re.IGNORECASE)
_SAME_AS = {"M": "I", "L": "E", "U": "S"}
_COMMENT = re.compile(r"# ?[\w. ]+ = ")


class _Line(NamedTuple):
    number: int
    columns: list[str]
    position: str  # B, I, E, S, O, or - for unknown
    label: str


def read(text: str, path: Path) -> Iterator[Draft]:
    blocks = list(_blocks(text, path))
    lines = [line for _, block in blocks for line in block]
    column = int(all(_is_numbered(block) for _, block in blocks))
    # Files by character often keep the odd number or abbreviation whole.
    by_character = sum(len(line.columns[column]) == 1 for line in lines) > 0.9 * len(lines)
    positions = {line.position for line in lines}
    unfinished = None
    for number, (document, block) in enumerate(blocks, 1):
        tokens = [line.columns[column] for line in block]
        words = tokens if by_character else _with_spaces(tokens)
        ends = list(accumulate(map(len, words)))
        meta = {"document": f"{path.stem}-{document}"} if document else {}
        source = f"{path}, line {block[0].number}"
        record = Record(f"{path.stem}-{number}", "".join(words), meta=meta, source=source)
        mentions = []
        carried, unfinished = unfinished, None
        for first, last in _runs(block):
            start, end, label = ends[first] - len(tokens[first]), ends[last], block[first].label
            begun = block[first].position in "BS" or "B" not in positions
            ended = block[last].position in "ES"
            if not label or "E" not in positions or (begun and ended):
                mentions.append(Mention(start, end, label))
            elif not begun and first == 0 and label == carried:
                # The rest of an entity that a blank line cut, which is counted where it begins.
                record.unknown.append((start, end))
            else:
                record.unusable.append(Unusable(start, end, label, BROKEN_TAGS))
            if not ended and last == len(block) - 1:
                unfinished = label
        yield Draft(record, mentions)


def _blocks(text: str, path: Path) -> Iterator[tuple[int, list[_Line]]]:
    """Each run of lines, and the number of -DOCSTART- lines before it."""
    document = 0
    block: list[_Line] = []
    # Neither splitlines() nor split() will do: U+2028 and U+3000 can be tokens.
    for number, line in enumerate([*re.split(r"\r\n?|\n", text), ""], 1):
        if not line.strip() or line.startswith("-DOCSTART-"):
            if block:
                yield document, block
            block = []
            document += line.startswith("-DOCSTART-")
            continue
        columns = _columns(line)
        tag = _TAG.fullmatch(columns.pop())
        if _COMMENT.match(line) or (line.startswith("#") and not tag):
            continue
        if not tag or not columns:
            raise InputError(
                f"{path}, line {number}: expected JSON, or CoNLL columns: a token, a space or tab, "
                "and last a tag such as O or B-DRUG."
            )
        position = tag[0][0].upper()
        label = (tag[2] or "ENTITY") if tag[1] else ""
        block.append(_Line(number, columns, _SAME_AS.get(position, position), label))


def _columns(line: str) -> list[str]:
    line = line.rstrip(" \t")
    cells = (cell.strip(" ") for cell in line.split("\t" if "\t" in line.lstrip(" ") else " "))
    columns = [cell for cell in cells if cell]
    # The token can itself be a space.
    return [" ", *columns] if len(columns) == 1 and line[0] in " \t" else columns


def _is_numbered(block: list[_Line]) -> bool:
    return all(
        len(line.columns) > 1 and line.columns[0] == str(number)
        for number, line in enumerate(block, 1)
    )


def _with_spaces(tokens: list[str]) -> list[str]:
    """Put a space before each word, except next to a script that is written without them."""
    return [
        token if not previous or _joins(previous[-1]) or _joins(token[0]) else f" {token}"
        for previous, token in zip(["", *tokens], tokens, strict=False)
    ]


def _joins(char: str) -> bool:
    return char.isspace() or unicodedata.east_asian_width(char) in ("W", "F")


def _runs(block: list[_Line]) -> list[list[int]]:
    """The first and last line of each entity and each unknown token."""
    runs: list[list[int]] = []
    for index, line in enumerate(block):
        previous = block[index - 1]
        is_open = index > 0 and previous.position in "BI" and previous.label == line.label
        if is_open and line.position in "IE":
            runs[-1][1] = index
        elif line.position != "O":
            runs.append([index, index])
    return runs
