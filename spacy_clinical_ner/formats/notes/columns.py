"""From rows to notes: which columns to take, and what makes a row bad."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time
from itertools import chain, islice
from typing import Any, NamedTuple

from ...core.errors import InputError
from ...core.records import MAX_NOTE_LENGTH, Record
from .tables import Row, column_key

_ROWS_THAT_SHOW_THE_COLUMNS = 100


class BadRow(NamedTuple):
    """A row that was left out. Neither field quotes it."""

    source: str
    cause: str

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


@dataclass(frozen=True)
class Columns:
    text: str = "text"
    # None takes "id" where there is one, and makes up an id where there is not.
    id: str | None = None
    kept: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.text, self.id or "id", *self.kept

    def __post_init__(self) -> None:
        if len(set(map(column_key, self.names))) < len(self.names):
            raise InputError("The text, the id and each kept column must be different columns.")


def to_notes(rows: Iterator[Row], columns: Columns, id_prefix: str) -> Iterator[Record | BadRow]:
    head = list(islice(rows, _ROWS_THAT_SHOW_THE_COLUMNS))
    text_name, id_name, *kept_names = _spellings(head, columns)
    kept = list(zip(columns.kept, kept_names, strict=True))
    for number, (place, fields) in enumerate(chain(head, rows), 1):
        if isinstance(fields, str):
            yield BadRow(place, fields)
            continue
        text, note_id = fields.get(text_name), _plain(fields.get(id_name))
        if note_id in (None, ""):
            if columns.id:
                yield BadRow(place, f'"{columns.id}" is empty')
                continue
            note_id = f"{id_prefix}-{number}"
        elif type(note_id) not in (str, int):
            note_id = str(note_id)
        if not isinstance(text, str):
            yield BadRow(place, f'"{columns.text}" is missing or is not text')
            continue
        meta = {name: _plain(fields.get(spelling)) for name, spelling in kept}
        note = Record(note_id, text, meta=meta, source=place)
        yield BadRow(place, cause) if (cause := fault(note)) else note


def fault(note: Record) -> str | None:
    """Why the note cannot be annotated and written, if it cannot."""
    if len(note.text) > MAX_NOTE_LENGTH:
        return f"the note has more than {MAX_NOTE_LENGTH:,} characters"
    try:
        # Readers turn undecodable bytes into lone surrogates, and JSON can spell them too.
        f"{note.id}{note.text}".encode()
        if note.meta:
            json.dumps(note.meta, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        return "some bytes are not valid text (check --encoding)"
    return None


def _spellings(head: list[Row], columns: Columns) -> list[str]:
    """How the file spells ``columns.names``. A mistyped name stops the run here, at the start."""
    readable = [(place, fields) for place, fields in head if isinstance(fields, dict)]
    present = dict.fromkeys(name for _, fields in readable for name in fields)
    by_key = {column_key(name): name for name in present}
    for name in (columns.text, columns.id, *columns.kept):
        if readable and name and column_key(name) not in by_key:
            raise InputError(
                f'{readable[0][0]}: there is no column "{name}". '
                "Check --text-column, --id-column and --keep-column."
            )
    return [n if n in present else by_key.get(column_key(n), n) for n in columns.names]


def _plain(value: Any) -> Any:
    """The value as JSON can hold it."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.hex()
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
    return str(value)
