"""The table that CSV and Parquet hold: an entity on each row, beside its note's id and columns."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...core.records import Entity, Record
from ...text.sentences import sentences

# Each with its Arrow type.
ENTITY_COLUMNS = {
    "start": "int32",
    "end": "int32",
    "label": "string",
    "text": "string",
    "score": "float64",
}
# For a note without entities.
_NO_ENTITY: Any = Entity(None, None, None)  # type: ignore[arg-type]


class EntityTable(NamedTuple):
    """Which columns the table has."""

    kept: tuple[str, ...]
    attributes: tuple[str, ...]
    with_text: bool
    with_sentence: bool

    @property
    def types(self) -> dict[str, str]:
        """Each column's name and Arrow type, in order. A name that is taken gets ``entity_``."""
        first = dict.fromkeys(("id", *self.kept), "string") | ENTITY_COLUMNS
        columns = {name: kind for name, kind in first.items() if self.with_text or name != "text"}
        last = [("code", "string"), *[("term", "string")] * self.with_text]
        last += [("code_score", "float64"), *[("sentence", "string")] * self.with_sentence]
        for name, kind in (*((attribute, "string") for attribute in self.attributes), *last):
            while name.casefold() in map(str.casefold, columns):
                name = f"entity_{name}"
            columns[name] = kind
        return columns

    def columns(self, notes: Sequence[Record]) -> list[list[Any]]:
        """Each column's values. A note without entities has one row, empty from ``start`` on."""
        shared: list[list[Any]] = [[] for _ in range(1 + len(self.kept))]
        entities: list[Entity] = []
        texts: list[str | None] = []
        around: list[str | None] = []
        for note in notes:
            text, own = note.text, note.entities
            entities += own or [_NO_ENTITY]
            for column, value in zip(shared, (note.id, *note.meta.values()), strict=True):
                column += [_as_text(value)] * max(len(own), 1)
            if self.with_text:
                texts += [text[entity.start : entity.end] for entity in own] or [None]
            if self.with_sentence:
                around += sentences(text, own) or [None]
        return [
            *shared,
            [entity.start for entity in entities],
            [entity.end for entity in entities],
            [entity.label for entity in entities],
            *[texts] * self.with_text,
            [entity.score for entity in entities],
            *([entity.attributes.get(name) for entity in entities] for name in self.attributes),
            [entity.code for entity in entities],
            *[[entity.term for entity in entities]] * self.with_text,
            [entity.code_score for entity in entities],
            *[around] * self.with_sentence,
        ]


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return str(value) if type(value) is int else json.dumps(value, ensure_ascii=False)
