"""Yidu-S4K: ``{"originalText", "entities": [{"start_pos", "end_pos", "label_type"}]}``."""

from collections.abc import Iterable, Iterator

from .drafts import Draft
from .objects import Row


def recognises(row: Row) -> bool:
    return "originalText" in row.fields and "text" not in row.fields


def read(rows: Iterable[Row]) -> Iterator[Draft]:
    for row in rows:
        record = row.record(row.get("originalText", str), ("originalText", "entities"))
        entities = row.optional("entities")
        yield Draft(
            record,
            entities and [row.mention(e, "start_pos", "end_pos", "label_type") for e in entities],
        )
