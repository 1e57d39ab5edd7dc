"""cMedQANER: ``{"text", "mention_data": [{"offset", "mention", "type"}]}``, with no ends."""

from collections.abc import Iterable, Iterator
from typing import Any

from .drafts import Draft, Mention
from .objects import Row


def recognises(row: Row) -> bool:
    return "mention_data" in row.fields and "entities" not in row.fields


def read(rows: Iterable[Row]) -> Iterator[Draft]:
    for row in rows:
        record = row.record(row.get("text", str), ("text", "mention_data", "segment"))
        entities = row.optional("mention_data")
        yield Draft(record, entities and [_mention(row, e) for e in row.objects("mention_data")])


def _mention(row: Row, entity: dict[str, Any]) -> Mention:
    start, quote = row.offset(entity.get("offset"), "offset"), row.get("mention", str, entity)
    return Mention(start, start + len(quote), row.label(entity.get("type"), "type"), quote)
