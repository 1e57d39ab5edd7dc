"""CMeEE: ``{"text", "entities": [{"start_idx", "end_idx", "type", "entity"}]}``.

``end_idx`` is inclusive, unless the quotes show otherwise.
"""

from collections.abc import Iterable, Iterator

from .drafts import Draft
from .objects import Row


def recognises(row: Row) -> bool:
    return row.first_has("entities", "start_idx")


def read(rows: Iterable[Row]) -> Iterator[Draft]:
    for row in rows:
        entities = row.optional("entities")
        yield Draft(
            row.record(row.get("text", str), ("text", "entities")),
            entities
            and [row.mention(e, "start_idx", "end_idx", "type", "entity") for e in entities],
        )
