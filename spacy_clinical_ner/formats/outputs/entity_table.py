"""The table that CSV and Parquet hold: an entity on each row, beside its note's id and columns."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...core.records import Entity, Record

# Each with its Arrow type.
ENTITY_COLUMNS = {
    "start": "int32",
    "end": "int32",
    "label": "string",
    "text": "string",
    "score": "float64",
}


class EntityTable(NamedTuple):
    """Which columns the table has."""

    kept: tuple[str, ...]
    with_text: bool

    @property
    def types(self) -> dict[str, str]:
        """Each column's name and Arrow type, in order."""
        columns = dict.fromkeys(("id", *self.kept), "string") | ENTITY_COLUMNS
        return {name: kind for name, kind in columns.items() if self.with_text or name != "text"}

    def columns(self, notes: Sequence[Record]) -> list[list[Any]]:
        """Each column's values. A note without entities has one row, empty from ``start`` on."""
        shared: list[list[Any]] = [[] for _ in range(1 + len(self.kept))]
        entities: list[Entity | None] = []
        texts: list[str | None] = []
        for note in notes:
            rows: Sequence[Entity | None] = note.entities or [None]
            entities += rows
            for column, value in zip(shared, (note.id, *note.meta.values()), strict=True):
                column += [_as_text(value)] * len(rows)
            if self.with_text:
                text = note.text
                texts += [text[one.start : one.end] if one else None for one in rows]
        return [
            *shared,
            [entity and entity.start for entity in entities],
            [entity and entity.end for entity in entities],
            [entity and entity.label for entity in entities],
            *([texts] if self.with_text else []),
            [entity and entity.score for entity in entities],
        ]


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return str(value) if type(value) is int else json.dumps(value, ensure_ascii=False)
