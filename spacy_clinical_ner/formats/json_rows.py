"""The objects of a JSON file: one on each line, spread over several lines, or in an array."""

import json
import re
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

from ..core.errors import InputError
from ..core.records import MAX_NOTE_LENGTH
from .decoding import BOM, bounded_lines
from .rows import TOO_DEEP, BadRow, Row

# JSON may spend twelve characters on one of the note's.
MAX_LINE_LENGTH = 13 * MAX_NOTE_LENGTH

_ARRAY_START = re.compile(r"[\s\ufeff]*\[\s*([\[\]{]|$)")
_UNFINISHED = ("{", "[", ",", ":")
# Files that were joined end to end have BOMs between their lines.
_NEXT_VALUE = re.compile(r"[^\s\ufeff]")
_DECODER = json.JSONDecoder()


def json_rows(file: TextIO, name: object, max_array: int = sys.maxsize) -> Iterator[Row | BadRow]:
    """Lines are streamed, and a bad one costs only itself.

    An array is parsed whole, so it is refused if it has more than ``max_array`` characters.
    """
    number, first = 1, file.readline(1000)
    while first and not _NEXT_VALUE.search(first):
        number, first = number + 1, file.readline(1000)
    if _ARRAY_START.match(first):
        yield from _rows(_whole_array(first, file, name, max_array), name, number)
        return
    lines = bounded_lines(file, MAX_LINE_LENGTH)
    if first.endswith(("\r", "\n")):
        lines = chain([first], lines)
    else:
        rest = next(lines, "")
        lines = chain([None if rest is None else first + rest], lines)
    for start, text in _value_texts(lines, number):
        if text is None:
            cause = f"the line has more than {MAX_LINE_LENGTH:,} characters"
            yield BadRow(f"{name}, line {start}", cause)
        else:
            yield from _rows(text, name, start)


def _whole_array(first: str, file: TextIO, name: object, limit: int) -> str:
    parts, length = [first], len(first)
    while length <= limit and (part := file.read(1 << 20)):
        parts.append(part)
        length += len(part)
    if length > limit:
        raise InputError(
            f"{name}: a JSON array may have {limit:,} characters at most. "
            "Save it as JSONL, with a note on each line, which may be of any size."
        )
    return "".join(parts)


def _value_texts(lines: Iterator[str | None], first: int) -> Iterator[tuple[int, str | None]]:
    """Each line and its number. An unfinished one takes the lines up to the next object along."""
    held: list[str] = []
    held_from = length = 0
    for number, line in enumerate(lines, first):
        if held:
            opens_object = line is None or line.lstrip(BOM).startswith("{")
            if line and length < MAX_LINE_LENGTH and not opens_object:
                held.append(line)
                length += len(line)
                continue
            yield held_from, "".join(held)
            held = []
        if line and line[-80:].rstrip().endswith(_UNFINISHED):
            held, held_from, length = [line], number, len(line)
        else:
            yield number, line
    if held:
        yield held_from, "".join(held)


def _rows(text: str, name: object, line: int) -> Iterator[Row | BadRow]:
    """The values in ``text``, which begins on this line of the file."""
    start = end = 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start, source = found.start(), f"{name}, line {line}"
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            yield BadRow(source, _cause(error, text, start, line))
            return
        if type(value) is dict:
            yield Row(source, value)
        elif isinstance(value, list) and _ARRAY_START.match(text, start):
            yield from (_row(item, f"{name}, item {n}") for n, item in enumerate(value, 1))
        else:
            yield _row(value, source)


def _row(value: Any, source: str) -> Row | BadRow:
    match value:
        case dict():
            return Row(source, value)
        case [str(text), dict(fields)]:  # As spaCy's examples pair a text with its annotations.
            return Row(source, {**fields, "text": text})
    return BadRow(source, "this is not a JSON object")


def _cause(error: Exception, text: str, start: int, line: int) -> str:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if not isinstance(error, json.JSONDecodeError):
        return "a number has too many digits"
    line += text.count("\n", start, min(error.pos, len(text.rstrip())))
    return f"this is not valid JSON ({error.msg.removesuffix(' at')}, on line {line})"
