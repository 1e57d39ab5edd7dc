"""A note's JSON object, read field by field so that every error names its place."""

import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError
from ...core.records import Record
from ..json_rows import json_rows
from ..rows import BadRow, spelt_alike
from .drafts import Mention

_KINDS: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}
_OFFSET_LIMIT = 10**15
_WHOLE_NUMBER = re.compile(r"\s*(-?\d{1,15})(\.0*)?\s*")


class NoteObject(NamedTuple):
    """A note's JSON object. Methods read it, or an object ``within`` it."""

    fields: dict[str, Any]
    source: str
    default_id: str

    def error(self, cause: str) -> InputError:
        """The error to raise about this note."""
        return InputError(f"{self.source}: {cause}.")

    def get[T](self, name: str, kind: type[T], within: Any = None) -> T:
        """The field ``name``, which must be there and of this kind."""
        fields = self.fields if within is None else within
        value = fields.get(name) if isinstance(fields, dict) else None
        if not isinstance(value, kind):
            raise self.error(f'expected a field "{name}" that holds {_KINDS[kind]}')
        return value

    def optional(self, name: str) -> list[Any] | None:
        """The list ``name``, or None if it is absent or null."""
        return None if self.fields.get(name) is None else self.get(name, list)

    def objects(self, name: str, within: Any = None) -> list[dict[str, Any]]:
        """The list ``name``, which must hold only objects."""
        values = self.get(name, list, within)
        if not all(isinstance(value, dict) for value in values):
            raise self.error(f'every item of "{name}" must be an object')
        return values

    def first_has(self, name: str, key: str) -> bool:
        """Whether the list ``name`` starts with an object that has ``key``."""
        values = self.fields.get(name)
        first = values[0] if isinstance(values, list) and values else None
        return isinstance(first, dict) and key in first

    def offset(self, value: Any, name: str) -> int:
        """An entity's field ``name`` as a whole number, even if it was saved as "2" or 2.0."""
        if type(value) is int and abs(value) < _OFFSET_LIMIT:
            return value
        if type(value) in (str, float) and (number := _WHOLE_NUMBER.fullmatch(str(value))):
            return int(number[1])
        raise self.error(f'every entity needs a whole number as its "{name}"')

    def label(self, value: Any, name: str) -> str:
        """An entity's field ``name`` as a label, without padding."""
        if type(value) in (str, int) and (label := str(value).strip()):
            return label
        raise self.error(f'every entity needs a name as its "{name}"')

    def mention(self, entity: Any, start: str, end: str, label: str, quote: str = "") -> Mention:
        """Read an object with fields of these names, or a ``[start, end, label]`` list."""
        if not isinstance(entity, dict):
            if not isinstance(entity, list) or len(entity) != 3:
                raise self.error("every entity must be an object or a [start, end, label] list")
            entity = dict(zip((start, end, label), entity, strict=True))
        first, last, name = entity.get(start), entity.get(end), entity.get(label)
        # Nearly all entities need no repair, and a corpus may have millions.
        if not (type(first) is type(last) is int and 0 <= first < last < _OFFSET_LIMIT):
            first, last = self.offset(first, start), self.offset(last, end)
        if type(name) is not str or not (name := name.strip()):
            name = self.label(name, label)
        quoted = entity.get(quote)
        return Mention(first, last, name, quoted if type(quoted) is str else None)

    def record(self, text: str, used: Collection[str]) -> Record:
        """A record without entities. The fields that the format has not ``used`` are its meta."""
        note_id = self.fields.get("id")
        if note_id is None:
            note_id = self.default_id
        elif type(note_id) not in (str, int):
            note_id = str(note_id)
        meta = {key: value for key, value in self.fields.items() if key not in used and key != "id"}
        if isinstance(meta.get("meta"), dict):
            meta.update(meta.pop("meta"))
        return Record(note_id, text, meta=meta, source=self.source)


def read_objects(data: bytes, encoding: str, name: object, id_prefix: str) -> Iterator[NoteObject]:
    """The notes of a JSON file whose bytes are valid in ``encoding``. A bad row is an error."""
    file = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    rows = spelt_alike(json_rows(file, name), ("id", "text", "entities", "looked_for"))
    for number, row in enumerate(rows, 1):
        if isinstance(row, BadRow):
            raise InputError(f"{row}.")
        yield NoteObject(row.fields, row.source, f"{id_prefix}-{number}")


def meta_fields(meta: dict[str, Any], used: Collection[str]) -> dict[str, Any]:
    """Undo ``NoteObject.record``: fields at the top level, unless the format needs the name."""
    clashing = {key: value for key, value in meta.items() if key in used or key in ("id", "meta")}
    fields = {key: value for key, value in meta.items() if key not in clashing}
    return {**fields, "meta": clashing} if clashing else fields


def write_objects(objects: Iterable[dict[str, Any]], path: Path) -> None:
    """Write JSONL."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(fields, ensure_ascii=False) + "\n" for fields in objects)
