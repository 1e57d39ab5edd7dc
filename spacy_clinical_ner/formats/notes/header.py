"""Finding a table's header, which may stand below a title and empty rows."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ...core.errors import InputError
from ..decoding import BOM
from ..rows import BadRow, Row, column_key

SEPARATORS = ",;\t|"
HEADER_SEARCH_ROWS = 20
_LONGEST_HEADER = 100_000


class Header(NamedTuple):
    """A table's column names, and for text files how their cells are separated."""

    names: list[str]
    # The number of the header's own line.
    line: int
    separator: str = ""
    # Whether spaces after a separator are padding, and not part of the cell.
    padded: bool = False
    short_rows: bool = False

    def position(self, column: str) -> int | None:
        """Where the column stands, from 0, if the table has it."""
        keys = list(map(column_key, self.names))
        return keys.index(column_key(column)) if column_key(column) in keys else None

    def is_filler(self, cells: list[str]) -> bool:
        """Whether the cells are empty, or the header once more, as on each page of a report."""
        if not any(map(str.strip, cells)):
            return True
        first = cells[0].lstrip(BOM)  # Files that were joined end to end each had one.
        return first == self.names[0] and cells[1 : len(self.names)] == self.names[1:]

    def row(self, source: str, cells: list[Any]) -> Row | BadRow:
        """The cells by name. Empty ones after the last column are ignored."""
        width = len(self.names)
        if (len(cells) < width and not self.short_rows) or any(cells[width:]):
            return BadRow(source, f"the row has {len(cells)} cells and the header {width}")
        return Row(source, dict(zip(self.names, cells, strict=False)))


def column_names(cells: list[str], text_column: str, source: str) -> list[str] | None:
    """The cells up to the last that is not empty, if they are a header: one names the text."""
    keys = list(map(column_key, cells))
    if column_key(text_column) not in keys:
        return None
    while not keys[-1] and len(keys) > 1:
        del keys[-1]
    positions: dict[str, int] = {}
    for position, key in enumerate(keys, 1):
        if key and positions.setdefault(key, position) != position:
            raise InputError(
                f"{source}: columns {positions[key]} and {position} have the same name."
            )
    return cells[: len(keys)]


def find_header(
    lines: Iterator[str | None], name: str, text_column: str, separators: str
) -> Header | None:
    """Take lines up to the first that names the text column, with one of ``separators``."""
    for number, line in enumerate(islice(lines, HEADER_SEARCH_ROWS), 1):
        line = (line or "")[:_LONGEST_HEADER].lstrip(BOM)
        for separator in separators:
            # Spaces after separators are padding only if the header has them all the way.
            padded = line.count(f"{separator} ") == line.count(separator) > 0
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=padded), [])
            if names := column_names(cells, text_column, f"{name}, line {number}"):
                return Header(names, number, separator, padded)
    return None


class NoHeaderError(InputError):
    """No row near the top of a table names the column that was asked for."""


def no_header(name: object, text_column: str, options: str) -> NoHeaderError:
    """The error to raise. It shows no row: in a file without a header they are notes."""
    return NoHeaderError(
        f"{name}: none of the first {HEADER_SEARCH_ROWS} rows is a header with a column "
        f'"{text_column}". Check {options}.'
    )
