"""The rows of an Excel workbook, with every cell as text."""

import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetVisibleEnum,
)

from ...core.errors import InputError
from ..reporting import report
from ..rows import BadRow, Row
from .header import HEADER_SEARCH_ROWS, Header, column_names, no_header
from .workbook_xml import Padding, check_size, zero_padding

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    RuntimeError,
    LookupError,
)


def workbook_rows(path: Path, text_column: str) -> Iterator[Row | BadRow]:
    """The rows of each visible sheet whose header names the text column."""
    skipped, found = [], False
    try:
        padding = _inspect(path)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for number, about in enumerate(workbook.sheets_metadata, 1):
            sheet = workbook.get_sheet_by_index(number - 1, load_merged_cells=True)
            # A sheet's name may be a patient's.
            name = f"{path}, sheet {number}"
            visible = about.visible == SheetVisibleEnum.Visible
            table = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            if visible and (header := _find_header(table, name, text_column)):
                found = True
                _pad_numbers(table, padding.get(about.name, {}))
                _fill_merged_cells(table, sheet.merged_cell_ranges, header, text_column)
                yield from _rows(table, name, header)
            elif table:
                skipped.append(name)
    except PasswordError:
        raise InputError(f"{path} has a password. Save a copy without one.") from None
    except _DAMAGE:
        raise InputError(f"{path} is damaged, or is not an Excel workbook.") from None
    if not found:
        raise no_header(path, text_column, "--text-column")
    report(f'Sheets left out because they are hidden or have no column "{text_column}"', skipped)


def _inspect(path: Path) -> Padding:
    if not zipfile.is_zipfile(path):  # An .xls, which cannot be as large, or one with a password.
        return {}
    with zipfile.ZipFile(path) as archive:
        check_size(archive, path)
        return zero_padding(archive)


def _pad_numbers(table: list[list[Any]], digits: dict[tuple[int, int], int]) -> None:
    for (row, column), count in digits.items():
        if row < len(table) and column < len(table[row]) and type(table[row][column]) is float:
            table[row][column] = _as_text(table[row][column]).zfill(count)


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
        case CellError():
            return value.value
        case date() | time():
            return value.isoformat()
    return str(value)
