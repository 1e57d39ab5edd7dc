"""The rows of an Excel workbook, as they would be in the CSV that Excel saves."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time
from functools import cache, reduce
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

from ...core.errors import InputError
from ..decoding import check_unpacked_size, read_member
from ..reporting import report
from ..rows import BadRow, Row
from .header import HEADER_SEARCH_ROWS, Header, column_names, no_header

# A sheet is held whole, with its empty cells, up to the farthest that is filled.
MAX_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def workbook_rows(path: Path, text_column: str) -> Iterator[Row | BadRow]:
    """The rows of each visible sheet whose header names the text column."""
    skipped, found = [], False
    try:
        _check_size(path)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for number, about in enumerate(workbook.sheets_metadata, 1):
            sheet = workbook.get_sheet_by_index(number - 1, load_merged_cells=True)
            # A sheet's name may be a patient's.
            name = f"{path}, sheet {number}"
            visible = about.visible == SheetVisibleEnum.Visible
            table = sheet.to_python(skip_empty_area=False)
            if visible and (header := _find_header(table, name, text_column)):
                found = True
                _fill_merged_cells(table, sheet.merged_cell_ranges, header, text_column)
                yield from _rows(table, name, header)
            elif table:
                skipped.append(name)
    except PasswordError:
        raise InputError(f"{path} has a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(f"{path} is damaged, or is not an Excel workbook.") from None
    if not found:
        raise no_header(path, text_column, "--text-column")
    report(f'Sheets left out because they are hidden or have no column "{text_column}"', skipped)


def _check_size(path: Path) -> None:
    """The library would take any memory that the file asks for, and end the process if it can't."""
    if not zipfile.is_zipfile(path):  # An .xls, which cannot be as large, or one with a password.
        return
    with zipfile.ZipFile(path) as archive:
        check_unpacked_size(sum(member.file_size for member in archive.infolist()), path)
        for member in archive.infolist():
            if "worksheets/" not in member.filename:
                continue
            height = width = 0
            for cell in _FILLED_CELL.finditer(read_member(archive, member)):
                height, width = max(height, int(cell[2])), max(width, _column_number(cell[1]))
            if height * width > MAX_CELLS:
                raise InputError(
                    f"{path}: a sheet reaches to row {height:,} and column {width:,}, and the "
                    f"limit is {MAX_CELLS:,} cells. Delete any stray cell, or save it as CSV."
                )


@cache
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _find_header(table: list[list[Any]], name: str, text_column: str) -> Header | None:
    for number, cells in enumerate(table[:HEADER_SEARCH_ROWS], 1):
        texts = list(map(_as_text, cells))
        if names := column_names(texts, text_column, f"{name}, row {number}"):
            return Header(names, number)
    return None


def _fill_merged_cells(
    table: list[list[Any]], ranges: Any, header: Header, text_column: str
) -> None:
    """A patient's cell may be merged down across their notes. Only its top row holds the value."""
    for (top, column), (bottom, _) in ranges or ():
        if header.line <= top < len(table) and column < len(header.names):
            for cells in table[top + 1 : bottom + 1]:
                if cells[header.position(text_column) or 0] != "":
                    cells[column] = table[top][column]


def _rows(table: list[list[Any]], name: str, header: Header) -> Iterator[Row | BadRow]:
    for number, values in enumerate(table[header.line :], header.line + 1):
        # A cell knows its column, so a remark beside the table has shifted nothing.
        cells = list(map(_as_text, values[: len(header.names)]))
        if not header.is_filler(cells):
            yield header.row(f"{name}, row {number}", cells)


def _as_text(value: Any) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float() if value.is_integer():  # Excel has no other kind of number.
            return str(int(value))
        case date() | time():
            return value.isoformat()
    return str(value)
