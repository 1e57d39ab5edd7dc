"""Streaming the rows of one file. A row that cannot be read never stops the rest."""

import csv
import json
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from ...core.errors import InputError
from ...core.extras import require_extra
from ...core.records import MAX_NOTE_LENGTH
from ..decoding import BOM

# Where a row stands, and its fields or else why it cannot be read.
Row = tuple[str, dict[str, Any] | str]

# JSON may spend twelve characters on one of the note's.
MAX_ROW_LENGTH = 13 * MAX_NOTE_LENGTH
_HEADER_SEARCH_LINES = 20
_LONGEST_NOTE = 1000  # In lines, when looking for the end of one with a stray quotation mark.


def column_key(name: str) -> str:
    """Columns match whatever their letter case and padding."""
    return name.strip().casefold()


def jsonl_rows(file: TextIO, name: str) -> Iterator[Row]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_LENGTH), ""), 1):
        place = f"{name}, line {number}"
        if len(line) == MAX_ROW_LENGTH and line[-1] != "\n":
            while line and line[-1] != "\n":
                line = file.readline(MAX_ROW_LENGTH)
            yield place, f"the line has more than {MAX_ROW_LENGTH:,} characters"
        elif line := line.lstrip(BOM).strip():
            try:
                fields = json.loads(line)
            except (ValueError, RecursionError):
                yield place, "the line is not valid JSON"
            else:
                yield place, fields if isinstance(fields, dict) else "the line is not a JSON object"


def table_rows(file: TextIO, name: str, text_column: str, separator: str) -> Iterator[Row]:
    """CSV or TSV. ``separator`` is tried first, and is the one used if there is one column."""
    csv.field_size_limit(MAX_ROW_LENGTH)
    header, dialect, number = _find_header(file, name, text_column, separator)
    given_back: deque[str] = deque()
    taken: list[str] = []

    def lines() -> Iterator[str]:
        while line := given_back.popleft() if given_back else file.readline():
            taken.append(line)
            yield line

    while True:
        place = f"{name}, line {number + 1}"
        try:
            cells = next(csv.reader(lines(), strict=True, **dialect))
        except StopIteration:
            return
        except csv.Error:
            # A stray quote has swallowed the lines after it, which may be good rows.
            given_back.extendleft(reversed(taken[1:]))
            del taken[1:]
            # But the rest of a broken note must not pass for rows: its words would become ids.
            own = 1 + _lines_to_closing_quote(islice(lines(), _LONGEST_NOTE), dialect["delimiter"])
            given_back.extendleft(reversed(taken[own:]))
            del taken[own:]
            if own > 1:
                place = f"{name}, lines {number + 1} to {number + own}"
            yield place, "a quotation mark is not closed, or not doubled"
        else:
            if any(map(str.strip, cells)) and cells != header:
                if len(cells) < len(header) or any(cells[len(header) :]):
                    yield place, f"the row has {len(cells)} cells and the header {len(header)}"
                else:
                    yield place, dict(zip(header, cells, strict=False))
        number += len(taken)
        taken.clear()


def _lines_to_closing_quote(lines: Iterator[str], separator: str) -> int:
    """How many lines it takes to end a quoted cell. 0 if a new cell starts first, or none ends."""
    edge = re.escape(separator)
    for count, line in enumerate(lines, 1):
        mark = re.search(rf'(?P<closes>"({edge}|$))|(^|{edge}) ?"', line.replace('""', "").rstrip())
        if mark:
            return count if mark["closes"] else 0
    return 0


def _find_header(
    file: TextIO, name: str, text_column: str, usual_separator: str
) -> tuple[list[str], dict[str, Any], int]:
    """The first line that names the text column: its cells, dialect and number."""
    for number, line in enumerate(islice(file, _HEADER_SEARCH_LINES), 1):
        for separator in usual_separator + ",;\t|":
            # Spaces after separators are padding only if the header has them all the way.
            padded = line.count(f"{separator} ") == line.count(separator) > 0
            dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": padded}
            header = next(csv.reader([line.lstrip(BOM)[:100_000]], **dialect), [])
            keys = list(map(column_key, header))
            if column_key(text_column) not in keys:
                continue
            while not keys[-1]:
                del keys[-1], header[-1]
            for position, key in enumerate(keys):
                if key and key in keys[:position]:
                    raise InputError(
                        f"{name}, line {number}: columns {keys.index(key) + 1} and "
                        f"{position + 1} have the same name."
                    )
            return header, dialect, number
    # The lines are not shown: in a file without a header they are notes.
    raise InputError(
        f"{name}: none of the first {_HEADER_SEARCH_LINES} lines is a header with a column "
        f'"{text_column}". Check --text-column and --encoding.'
    )


def parquet_rows(path: Path, columns: Collection[str]) -> Iterator[Row]:
    require_extra("parquet")
    import pyarrow
    import pyarrow.parquet

    keys, number = set(map(column_key, columns)), 0
    try:
        # With a buffer, a row group of any size is read piece by piece.
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = [name for name in file.schema_arrow.names if column_key(name) in keys]
            for batch in file.iter_batches(256, columns=names, use_threads=False):
                for fields in _python_rows(batch):
                    number += 1
                    yield f"{path}, row {number}", fields
    except (pyarrow.ArrowException, OSError):
        raise InputError(f"{path}, row {number + 1}: this cannot be read as Parquet.") from None


def _python_rows(batch: Any) -> list[dict[str, Any] | str]:
    try:
        return batch.to_pylist()
    except (ValueError, OverflowError):
        if len(batch) == 1:
            return ["a value is not valid for its column's type"]
        return [row for i in range(len(batch)) for row in _python_rows(batch.slice(i, 1))]
