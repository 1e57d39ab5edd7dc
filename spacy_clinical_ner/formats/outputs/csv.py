"""CSV output, for spreadsheets. Text is always quoted, and never runs as a formula."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from ..decoding import BOM

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_EMPTY = '""'


def header(names: Iterable[str]) -> bytes:
    """The file's start. Without a BOM, Excel does not read UTF-8."""
    return f"{BOM}{','.join(map(_quoted, names))}\r\n".encode()


def encode(columns: Sequence[list[Any]], types: dict[str, str]) -> bytes:
    """The rows. Going column by column is several times faster than the csv module."""
    if not columns[0]:
        return b""
    cells = [
        _text_cells(values) if kind == "string" else _number_cells(values)
        for kind, values in zip(types.values(), columns, strict=True)
    ]
    return "\r\n".join([*map(",".join, zip(*cells, strict=True)), ""]).encode()


def as_text(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def _number_cells(values: list[float | None]) -> list[str]:
    listed = orjson.dumps(values, default=float).decode()
    return listed[1:-1].replace("null", _EMPTY).split(",")


def _text_cells(values: list[str | None]) -> list[str]:
    # Ids, labels and mentions all repeat.
    cells = {value: _quoted(value) for value in set(values)}
    return list(map(cells.__getitem__, values))


def _quoted(text: str | None) -> str:
    return _EMPTY if text is None else '"' + as_text(text).replace('"', '""') + '"'
