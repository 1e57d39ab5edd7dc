"""What the readers of JSON, tables and workbooks yield, whether the notes are annotated or raw."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

# Deeper values would exhaust the stack of a program that copies or writes them.
MAX_VALUE_DEPTH = 50
TOO_DEEP = f"a value is nested more than {MAX_VALUE_DEPTH} deep"
_MOST_SPELLINGS = 1000


class Row(NamedTuple):
    """A JSON object or a table's row. ``source`` is its place, such as "notes.csv, line 3"."""

    source: str
    fields: dict[str, Any]


class BadRow(NamedTuple):
    """A row that cannot be used. Neither field quotes it."""

    source: str
    cause: str

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


def column_key(name: str) -> str:
    """Columns match whatever their letter case and padding."""
    return name.strip().casefold()


def spelt_alike(rows: Iterable[Row | BadRow], names: Iterable[str]) -> Iterator[Row | BadRow]:
    """Give each field one spelling in all rows: the one in ``names``, or else the file's first."""
    spellings = {column_key(name): name for name in names}

    @lru_cache(maxsize=256)
    def respell(fields: tuple[str, ...]) -> list[str] | None:
        new = list(fields)
        for position, field in enumerate(fields):
            if len(spellings) < _MOST_SPELLINGS:
                spellings.setdefault(column_key(field), field)
            spelling = spellings.get(column_key(field), field)
            # A row that has both spellings keeps both.
            if spelling != field and spelling not in new:
                new[position] = spelling
        return new if tuple(new) != fields else None

    for row in rows:
        if isinstance(row, Row) and (new := respell(tuple(row.fields))):
            row = Row(row.source, dict(zip(new, row.fields.values(), strict=True)))
        yield row


def is_too_deep(value: Any, allowed: int = MAX_VALUE_DEPTH) -> bool:
    """Whether lists and objects lie within each other more than ``allowed`` deep."""
    if not isinstance(value, dict | list | tuple):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not allowed or any(is_too_deep(item, allowed - 1) for item in items)
