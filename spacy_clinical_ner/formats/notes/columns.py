"""From rows to notes: which columns to take, and what makes a row bad."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time
from itertools import chain, islice
from typing import Any

from ...core.errors import InputError
from ...core.records import MAX_NOTE_LENGTH, Record
from ..rows import TOO_DEEP, BadRow, Row, column_key, is_too_deep, spelt_alike

_ROWS_THAT_SHOW_THE_COLUMNS = 100


@dataclass(frozen=True)
class Columns:
    """The names of the columns to read. They match in any letter case."""

    text: str = "text"
    # None takes "id" where there is one, and makes up an id where there is not.
    id: str | None = None
    kept: tuple[str, ...] = ()
    # Whether a row may stop before its last cells. Among notes, such a row is a broken one.
    short_rows: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        """The text's column, the id's, and then the kept ones."""
        return self.text, self.id or "id", *self.kept

    def __post_init__(self) -> None:
        if len(set(map(column_key, self.names))) < len(self.names):
            raise InputError("The text, the id and each kept column must be different columns.")


def to_notes(
    rows: Iterator[Row | BadRow], columns: Columns, id_prefix: str
) -> Iterator[Record | BadRow]:
    """A note or a bad row for each row. Kept columns become the note's ``meta``."""
    rows = spelt_alike(rows, columns.names)
    head = list(islice(rows, _ROWS_THAT_SHOW_THE_COLUMNS))
    _check_columns([row for row in head if isinstance(row, Row)], columns)
    text_name, id_name, *kept = columns.names
    for number, row in enumerate(chain(head, rows), 1):
        if isinstance(row, BadRow):
            yield row
            continue
        source, fields = row
        text, note_id = fields.get(text_name), fields.get(id_name)
        meta = {name: fields.get(name) for name in kept}
        if not {str, int}.issuperset(map(type, (note_id, *meta.values()))):
            if any(map(is_too_deep, (note_id, *meta.values()))):
                yield BadRow(source, TOO_DEEP)
                continue
            note_id, meta = _plain(note_id), _plain(meta)
        if note_id in (None, ""):
            if columns.id:
                yield BadRow(source, f'"{columns.id}" is empty')
                continue
            note_id = f"{id_prefix}-{number}"
        elif type(note_id) not in (str, int):
            note_id = str(note_id)
        if not isinstance(text, str):
            yield BadRow(source, f'"{columns.text}" is missing or is not text')
            continue
        note = Record(note_id, text, meta=meta, source=source)
        yield BadRow(source, cause) if (cause := fault(note)) else note


def fault(note: Record) -> str | None:
    """Why the note cannot be annotated and written, if it cannot."""
    if len(note.text) > MAX_NOTE_LENGTH:
        return f"the note has more than {MAX_NOTE_LENGTH:,} characters"
    values = (note.id, note.text, *note.meta.values())
    try:
        # Readers turn undecodable bytes into lone surrogates, and JSON can spell them too.
        for value in values:
            if isinstance(value, str):
                value.encode()
            elif isinstance(value, dict | list):
                json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        return "some bytes are not valid text (check --encoding)"
    return None


def _check_columns(head: list[Row], columns: Columns) -> None:
    """A mistyped name stops the run here, at the start."""
    for name in (columns.text, columns.id, *columns.kept):
        if head and name and not any(name in row.fields for row in head):
            raise InputError(
                f'{head[0].source}: there is no column "{name}". '
                "Check --text-column, --id-column and --keep-column."
            )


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
