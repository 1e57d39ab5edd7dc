"""From bytes to JSON objects that know where they stand, so that every error names its place."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ...core.errors import InputError
from ...core.records import Record
from .drafts import Mention

T = TypeVar("T")

BOM = "\ufeff"
_KINDS: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}
# Files that were joined end to end have BOMs between their lines.
_NEXT_VALUE = re.compile(r"[^\s\ufeff]")
_WHOLE_NUMBER = re.compile(r"\s*(-?\d{1,15})(\.0*)?\s*")


def decode(data: bytes, encoding: str, name: object) -> str:
    """The text as it is, with its BOM and line ends."""
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding} is not an encoding that Python knows.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not {encoding} text. Give the file's --encoding, such "
            "as gb18030 (Chinese Windows), cp1252 (Western Windows) or utf-16."
        ) from None


class Row(NamedTuple):
    """A note's JSON object. Methods read it, or an object ``within`` it."""

    fields: dict[str, Any]
    source: str
    default_id: str

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.source}: {cause}.")

    def get(self, name: str, kind: type[T], within: Any = None) -> T:
        fields = self.fields if within is None else within
        value = fields.get(name) if isinstance(fields, dict) else None
        if not isinstance(value, kind):
            raise self.error(f'expected a field "{name}" that holds {_KINDS[kind]}')
        return value

    def optional(self, name: str) -> list[Any] | None:
        """The list ``name``, or None if it is absent or null."""
        return None if self.fields.get(name) is None else self.get(name, list)

    def objects(self, name: str, within: Any = None) -> list[dict[str, Any]]:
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
        if type(value) is int and -(10**15) < value < 10**15:
            return value
        if number := _WHOLE_NUMBER.fullmatch(str(value)):
            return int(number[1])
        raise self.error(f'every entity needs a whole number as its "{name}"')

    def label(self, value: Any, name: str) -> str:
        if type(value) in (str, int) and (label := str(value).strip()):
            return label
        raise self.error(f'every entity needs a name as its "{name}"')

    def mention(self, entity: Any, start: str, end: str, label: str, quote: str = "") -> Mention:
        """Read an object with fields of these names, or a ``[start, end, label]`` list."""
        if not isinstance(entity, dict):
            if not isinstance(entity, list) or len(entity) != 3:
                raise self.error("every entity must be an object or a [start, end, label] list")
            entity = dict(zip((start, end, label), entity, strict=True))
        quoted = entity.get(quote)
        return Mention(
            self.offset(entity.get(start), start),
            self.offset(entity.get(end), end),
            self.label(entity.get(label), label),
            quoted if isinstance(quoted, str) else None,
        )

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


def json_rows(text: str, name: object, id_prefix: str) -> Iterator[Row]:
    """The objects of a JSONL file or a JSON array."""
    for number, (value, place) in enumerate(_values(text, name), 1):
        if not isinstance(value, dict):
            raise InputError(f"{name}, {place}: a note must be a JSON object.")
        yield Row(value, f"{name}, {place}", f"{id_prefix}-{number}")


def _values(text: str, name: object) -> Iterator[tuple[Any, str]]:
    decoder = json.JSONDecoder()
    line, start, end = 1, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, line {line}: this is not valid JSON ({error}).") from None
        if isinstance(value, list):
            yield from ((item, f"item {number}") for number, item in enumerate(value, 1))
        else:
            yield value, f"line {line}"


def meta_fields(meta: dict[str, Any], used: Collection[str]) -> dict[str, Any]:
    """The inverse of ``Row.record``: fields at the top level, unless the format needs the name."""
    clashing = {key: value for key, value in meta.items() if key in used or key in ("id", "meta")}
    fields = {key: value for key, value in meta.items() if key not in clashing}
    return {**fields, "meta": clashing} if clashing else fields


def write_rows(rows: Iterable[dict[str, Any]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
