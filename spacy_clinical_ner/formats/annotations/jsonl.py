"""Our own JSONL: ``{"id", "text", "entities": [{"start", "end", "label"}]}`` on each line."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core.records import Record, Unusable
from .drafts import Draft, Mention
from .objects import NoteObject, meta_fields, write_objects

_FIELDS = ("text", "entities", "unusable", "unknown", "looked_for")
_DETAILS = frozenset(("score", "attributes", "code"))


def recognises(note: NoteObject) -> bool:
    """Whether the note's fields give this format away."""
    return note.first_has("entities", "start")


def read(notes: Iterable[NoteObject]) -> Iterator[Draft]:
    """A note without the field ``entities`` is not annotated."""
    for note in notes:
        entities = note.optional("entities")
        if entities is None:
            yield Draft.unannotated(note.source)
            continue
        record = note.record(note.get("text", str), _FIELDS)
        for entity in note.optional("unusable") or ():
            start, end, label, *_ = note.mention(entity, "start", "end", "label")
            record.unusable.append(Unusable(start, end, label, note.get("reason", str, entity)))
        for stretch in note.optional("unknown") or ():
            record.unknown.append(_stretch(note, stretch, len(record.text)))
        if (labels := note.optional("looked_for")) is not None:
            if not all(type(label) in (str, int) and str(label).strip() for label in labels):
                raise note.error('every item of "looked_for" must be a label')
            record.looked_for = frozenset(str(label).strip() for label in labels)
        yield Draft(record, [_mention(note, entity) for entity in entities])


def _mention(note: NoteObject, entity: Any) -> Mention:
    mention = note.mention(entity, "start", "end", "label", "text")
    if isinstance(entity, list) or _DETAILS.isdisjoint(entity):
        return mention
    score, code, attributes = entity.get("score"), entity.get("code"), entity.get("attributes")
    return Mention(
        *mention[:4],
        (),
        score if type(score) is float and math.isfinite(score) else _odd_score(note, score),
        _attributes(note, attributes) if attributes else None,
        None if code is None else _code(note, code),
        *_of_predicted_code(note, entity) if "code_score" in entity else (),
    )


def _of_predicted_code(note: NoteObject, entity: dict[str, Any]) -> tuple[str | None, float | None]:
    term = entity.get("term")
    return term if isinstance(term, str) else None, _odd_score(note, entity["code_score"])


def _odd_score(note: NoteObject, score: Any) -> float | None:
    if score in (None, ""):
        return None
    with suppress(TypeError, ValueError, OverflowError):
        # pandas writes NaN for a missing number.
        return number if math.isfinite(number := float(score)) else None
    raise note.error('an entity\'s "score" must be a number')


def _attributes(note: NoteObject, attributes: Any) -> dict[str, str]:
    if not isinstance(attributes, dict) or not all(
        name.strip() and not isinstance(value, dict | list) for name, value in attributes.items()
    ):
        raise note.error('an entity\'s "attributes" must be an object of names and strings')
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in attributes.items()
        if value not in (None, "")
    }


def _code(note: NoteObject, code: Any) -> str | None:
    # As a number, the code 250.00 could not be told from 250.0.
    if type(code) not in (str, int):
        raise note.error('an entity\'s "code" must be a string')
    return str(code).strip() or None


def _stretch(note: NoteObject, stretch: Any, length: int) -> tuple[int, int]:
    match stretch:
        case [int(start), int(end)] if 0 <= start <= end <= length:
            return start, end
    raise note.error('every item of "unknown" must be a [start, end] within the text')


def record_to_json(record: Record, *, as_predicted: bool = False) -> dict[str, Any]:
    """The record's line. An entity with a score also gets its ``text`` and ``score``.

    With ``as_predicted`` every entity gets both, so that all have the same fields.
    """
    text, entities = record.text, []
    for entity in record.entities:
        start, end = entity.start, entity.end
        fields: dict[str, Any] = {"start": start, "end": end, "label": entity.label}
        if as_predicted or entity.score is not None:
            fields["text"] = text[start:end]
            fields["score"] = entity.score
        if entity.attributes:
            fields["attributes"] = entity.attributes
        if entity.code is not None:
            fields["code"] = entity.code
        if entity.code_score is not None:
            fields["term"], fields["code_score"] = entity.term, entity.code_score
        entities.append(fields)
    line: dict[str, Any] = {"id": record.id, "text": text, "entities": entities}
    if record.unusable:
        line["unusable"] = [entity._asdict() for entity in record.unusable]
    if record.unknown:
        line["unknown"] = [list(stretch) for stretch in record.unknown]
    if record.looked_for is not None:
        line["looked_for"] = sorted(record.looked_for)
    return line | meta_fields(record.meta, _FIELDS) if record.meta else line


def write(records: Iterable[Record], path: Path) -> None:
    """Write all that the records hold."""
    write_objects(map(record_to_json, records), path)
