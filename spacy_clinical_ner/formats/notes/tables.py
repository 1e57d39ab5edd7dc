"""Streaming the rows of CSV and TSV. A row that cannot be read never stops the rest."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TextIO

from ...core.records import MAX_NOTE_LENGTH
from ..decoding import bounded_lines
from ..rows import BadRow, Row
from .columns import Columns
from .header import SEPARATORS, Header, find_header, no_header
from .quoting import ParsedRow, holds_rows, without_prose_ids

MAX_ROW_LENGTH = 4 * MAX_NOTE_LENGTH
_LONGEST_NOTE = 1000  # In lines, when looking for the end of one with a stray quotation mark.


def table_rows(file: TextIO, name: str, columns: Columns, separator: str) -> Iterator[Row | BadRow]:
    """``separator`` is tried first, and is the one used if there is one column."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
    lines = bounded_lines(file, MAX_ROW_LENGTH)
    header = find_header(lines, name, columns.text, separator + SEPARATORS)
    if header is None:
        raise no_header(name, columns.text, "--text-column and --encoding")
    header, text_position = (
        header._replace(short_rows=columns.short_rows),
        header.position(columns.text) or 0,
    )
    # Without ids, a kept column is where the words of a note could end up.
    written = [
        position for position in map(header.position, columns.names[1:]) if position is not None
    ]
    others = [position for position in range(len(header.names)) if position != text_position]
    rows = _parsed_rows(_Lines(lines), name, header, next(iter(written + others), None))
    if not written or columns.short_rows:
        return (parsed.row for parsed in rows)
    id_name, text_name = header.names[written[0]], header.names[text_position]
    return without_prose_ids(
        rows,
        id_name,
        text_name,
        id_comes_first=written[0] < text_position,
        is_id=header.position(columns.names[1]) is not None,
    )


class _RowTooLongError(Exception):
    pass


class _Lines:
    """The file's lines. Those of the current row are remembered, and can be given back."""

    def __init__(self, lines: Iterator[str | None]) -> None:
        self._lines = lines
        self._given_back: deque[str | None] = deque()
        self.taken: list[str | None] = []

    def __iter__(self) -> Iterator[str]:
        length = 0
        while True:
            line = self._given_back.popleft() if self._given_back else next(self._lines, "")
            if line == "":
                return
            length = len(line or "") + (length if self.taken else 0)
            self.taken.append(line)
            if line is None or length > MAX_ROW_LENGTH:
                raise _RowTooLongError
            yield line

    def keep(self, count: int) -> None:
        """Give back all but the first ``count`` of the lines taken."""
        self._given_back.extendleft(reversed(self.taken[count:]))
        del self.taken[count:]


def _parsed_rows(
    lines: _Lines, name: str, header: Header, id_position: int | None
) -> Iterator[ParsedRow]:
    separator, number, reader = header.separator, header.line + 1, None
    opening_quote = re.compile(f'(^|{re.escape(separator)}) ?"')
    while True:
        reader = reader or csv.reader(
            lines, delimiter=separator, skipinitialspace=header.padded, strict=True
        )
        cause = ""
        try:
            cells = next(reader)
        except StopIteration:
            return
        except (csv.Error, _RowTooLongError) as error:
            reader, cause = None, "a quotation mark is not closed, or not doubled"
            if isinstance(error, _RowTooLongError):
                too_long = f"the row has more than {MAX_ROW_LENGTH:,} characters"
                cause = too_long if len(lines.taken) == 1 else f"{too_long}, or {cause}"
            # A stray quote has swallowed the lines after it, which may be good rows.
            lines.keep(1)
            # But the rest of a broken note must not pass for rows: its words would become ids.
            lines.keep(1 + _lines_to_closing_quote(lines, separator))
        count, first = len(lines.taken), lines.taken[0] or ""
        if count > 1 and not cause and id_position is not None:
            own_lines = list(filter(None, lines.taken))
            if holds_rows(own_lines, separator, len(header.names), id_position):
                cause = "stray quotation marks join what look like several rows into one"
        source = f"{name}, line {number}"
        if cause:
            source = f"{name}, lines {number} to {number + count - 1}" if count > 1 else source
            yield ParsedRow(BadRow(source, cause), _cell(first.split(separator), id_position))
        elif not header.is_filler(cells):
            quoted = '"' in first and bool(opening_quote.search(first))
            yield ParsedRow(header.row(source, cells), _cell(cells, id_position), quoted)
        number += count
        lines.taken.clear()


def _cell(cells: list[str], position: int | None) -> str:
    return cells[position] if position is not None and position < len(cells) else ""


def _lines_to_closing_quote(lines: _Lines, separator: str) -> int:
    """How many lines it takes to end a quoted cell. 0 if a new cell starts first, or none ends."""
    edge = re.escape(separator)
    marks = re.compile(rf'(?P<closes>"({edge}|$))|(^|{edge}) ?"')
    with suppress(_RowTooLongError):
        for count, line in enumerate(islice(lines, _LONGEST_NOTE), 1):
            if mark := marks.search(line.replace('""', "").rstrip()):
                return count if mark["closes"] else 0
    return 0
