"""CSV output, for spreadsheets. Text is always quoted, and never runs as a formula."""

import re
from collections.abc import Sequence

import orjson

from ...core.records import Record
from ..decoding import BOM
from .entity_table import EntityTable

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_EMPTY = '""'


def header(table: EntityTable) -> bytes:
    """The file's start. Without a BOM, Excel does not read UTF-8."""
    return f"{BOM}{','.join(map(_quoted, table.types))}\r\n".encode()


def encode(notes: Sequence[Record], table: EntityTable) -> bytes:
    """The notes' rows. Going column by column is several times faster than the csv module."""
    if not notes:
        return b""
    columns = [
        _text_cells(values) if kind == "string" else _number_cells(values)
        for kind, values in zip(table.types.values(), table.columns(notes), strict=True)
    ]
    return "\r\n".join([*map(",".join, zip(*columns, strict=True)), ""]).encode()


def _number_cells(values: list[float | None]) -> list[str]:
    listed = orjson.dumps(values, default=float).decode()
    return listed[1:-1].replace("null", _EMPTY).split(",")


def _text_cells(values: list[str | None]) -> list[str]:
    # Ids, labels and mentions all repeat.
    cells = {value: _quoted(value) for value in set(values)}
    return list(map(cells.__getitem__, values))


def _quoted(text: str | None) -> str:
    if text is None:
        return _EMPTY
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"'
