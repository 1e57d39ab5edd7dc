"""Our own JSONL: ``{"id", "text", "entities": [{"start", "end", "label"}]}`` on each line."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...core.records import Record, Unusable
from .drafts import Draft
from .objects import Row, meta_fields, write_rows

_FIELDS = ("text", "entities", "unusable", "unknown")


def recognises(row: Row) -> bool:
    return row.first_has("entities", "start")


def read(rows: Iterable[Row]) -> Iterator[Draft]:
    for row in rows:
        entities = row.optional("entities")
        if entities is None:
            yield Draft.unannotated(row.source)
            continue
        record = row.record(row.get("text", str), _FIELDS)
        for entity in row.optional("unusable") or ():
            start, end, label, *_ = row.mention(entity, "start", "end", "label")
            record.unusable.append(Unusable(start, end, label, row.get("reason", str, entity)))
        for stretch in row.optional("unknown") or ():
            record.unknown.append(_stretch(row, stretch, len(record.text)))
        yield Draft(record, [row.mention(e, "start", "end", "label", "text") for e in entities])


def _stretch(row: Row, stretch: Any, length: int) -> tuple[int, int]:
    match stretch:
        case [int(start), int(end)] if 0 <= start <= end <= length:
            return start, end
    raise row.error('every item of "unknown" must be a [start, end] within the text')


def record_to_json(record: Record) -> dict[str, Any]:
    """The record's line. Entities with a score also get their ``text`` and ``score``."""
    entities = []
    for found in record.entities:
        (start, end, label), score = found.key, found.score
        entity: dict[str, Any] = {"start": start, "end": end, "label": label}
        if score is not None:
            entity.update(text=record.text[start:end], score=score)
        entities.append(entity)
    line: dict[str, Any] = {"id": record.id, "text": record.text, "entities": entities}
    if record.unusable:
        line["unusable"] = [entity._asdict() for entity in record.unusable]
    if record.unknown:
        line["unknown"] = [list(stretch) for stretch in record.unknown]
    return line | meta_fields(record.meta, _FIELDS)


def write(records: Iterable[Record], path: Path) -> None:
    write_rows(map(record_to_json, records), path)
