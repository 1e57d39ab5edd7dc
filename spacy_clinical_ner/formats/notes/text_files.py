"""A ``.txt`` file is one note, unless it is a table or JSONL that was saved under that suffix."""

import csv
import io
import re
from itertools import dropwhile, islice
from typing import TextIO

from ...core.errors import InputError
from ...core.records import MAX_NOTE_LENGTH
from ..decoding import BOM
from ..rows import BadRow, Row, column_key
from .header import SEPARATORS, find_header

# How much of a file tells what it is.
START_LENGTH = 20_000
_JSON_START = re.compile(r'[\s\ufeff]*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_COLUMN_NAME = re.compile(r"[^\W\d][^:：]{0,39}")
_LONE_HEADER = re.compile(r"[\s\ufeff]*text *[\r\n]", re.IGNORECASE)
_ROWS_COMPARED = 10
_TITLE_ROWS = 3
_BYTES_OF_A_NOTE = 20


def text_row(file: TextIO, name: str, note_id: str, *, trusted: bool) -> Row | BadRow:
    """The file as one note. Unless ``trusted``, one that plainly holds many is a bad row."""
    # Enough to tell that it is too long, even after a BOM.
    text = file.read(MAX_NOTE_LENGTH + 2).removeprefix(BOM)
    if not trusted and (format := format_within(text[:START_LENGTH], "text")):
        cause = f"the file holds {format.upper()}, not one note. Pass it alone, or --format txt"
        return BadRow(name, cause)
    return Row(name, {"id": note_id, "text": text})


def format_within(start: str, text_column: str) -> str | None:
    """The format of a file that starts so, if it is JSON or a table with the text column."""
    if _JSON_START.match(start):
        return "jsonl"
    if column_key(text_column) not in start.casefold():
        return None
    lines = io.StringIO(start, newline="")
    try:
        header = find_header(lines, "", text_column, SEPARATORS)
    except InputError:
        return None
    if header is None:
        return None
    if len(header.names) == 1:  # A note may have the heading "Text" too.
        return None if text_column == "text" else "tsv"
    rows = (cells for cells in csv.reader(lines, delimiter=header.separator) if any(cells))
    if header.padded or len(next(rows, header.names)) < len(header.names):
        return None
    return "tsv" if header.separator == "\t" else "csv"


def looks_like_a_table(start: str) -> bool:
    """Whether names stand above rows of as many cells, with an id in one and a note in another."""
    if _LONE_HEADER.match(start):
        return True
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(start.lstrip(BOM), newline=""), delimiter=separator)
        rows = list(islice((cells for cells in reader if any(cells)), _ROWS_COMPARED))
        if len(start) == START_LENGTH and len(rows) > 2:
            del rows[-1]  # It may be cut short.
        table = list(dropwhile(lambda cells: not any(cells[1:]), rows))
        if len(table) < 2 or len(rows) - len(table) > _TITLE_ROWS:
            continue
        names, *body = table
        if any(len(cells) != len(names) for cells in body):
            continue
        if not all(_COLUMN_NAME.fullmatch(name.strip()) for name in names if name):
            continue
        has_ids = all(re.search(r"\d", cells[0]) for cells in body)
        has_notes = any(_size(cell) >= _BYTES_OF_A_NOTE for cells in body for cell in cells[1:])
        if column_key(names[0]) == "id" or (has_ids and has_notes):
            return True
    return False


def _size(text: str) -> int:
    """In bytes, by which a Chinese note is about as long as a Spanish one."""
    return len(text.encode(errors="replace"))
