"""The two things about an .xlsx that python-calamine does not tell: its size, and zero padding."""

import re
from collections.abc import Iterator
from functools import cache, reduce
from xml.etree import ElementTree
from zipfile import ZipFile

from ...core.errors import InputError
from ..decoding import check_unpacked_size, read_member

# A sheet is held whole, with its empty cells, up to the farthest that is filled.
MAX_CELLS = 20_000_000

# For each sheet's name, the number of digits that a cell shows, by its row and column from 0.
Padding = dict[str, dict[tuple[int, int], int]]

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_STYLE = re.compile(rb' s="(\d{1,9})"')


def check_size(archive: ZipFile, name: object) -> None:
    """The library takes any memory that a file asks for, and ends the process if there is none."""
    check_unpacked_size(sum(member.file_size for member in archive.infolist()), name)
    for part in archive.namelist():
        if "worksheets/" not in part:
            continue
        height = width = 0
        for row, column, _ in _filled_cells(archive, part):
            height, width = max(height, row), max(width, column)
        if height * width > MAX_CELLS:
            raise InputError(
                f"{name}: a sheet reaches to row {height:,} and column {width:,}, and the limit "
                f"is {MAX_CELLS:,} cells. Delete any stray cell, or save the sheet as CSV."
            )


def zero_padding(archive: ZipFile) -> Padding:
    """The cells with a format such as 00000, under which the number 7 is the id 00007."""
    styles = _parse(archive, "xl/styles.xml")
    formats = {
        found.get("numFmtId"): len(code)
        for found in styles.iterfind("{*}numFmts/{*}numFmt")
        if re.fullmatch("0{2,50}", code := found.get("formatCode", ""))
    }
    if not formats:
        return {}
    digits = {
        number: formats[style.get("numFmtId")]
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in formats
    }
    return {
        name: {
            (row - 1, column - 1): digits[int(style[1])]
            for row, column, tag in _filled_cells(archive, part)
            if (style := _STYLE.search(tag)) and int(style[1]) in digits
        }
        for name, part in _sheet_parts(archive)
    }


def _sheet_parts(archive: ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and the file of the archive that holds it."""
    links = _parse(archive, "xl/_rels/workbook.xml.rels")
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in _parse(archive, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        part = "xl/" + targets.get(link, "").removeprefix("/xl/")
        if part in archive.namelist():
            yield sheet.get("name", ""), part


def _parse(archive: ZipFile, part: str) -> ElementTree.Element:
    if part not in archive.namelist():
        return ElementTree.Element("absent")
    return ElementTree.fromstring(read_member(archive, archive.getinfo(part)))


def _filled_cells(archive: ZipFile, part: str) -> Iterator[tuple[int, int, bytes]]:
    """Each cell's row and column, from 1, and its opening tag."""
    for cell in _FILLED_CELL.finditer(read_member(archive, archive.getinfo(part))):
        yield int(cell[2]), _column_number(cell[1]), cell[0]


@cache
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
