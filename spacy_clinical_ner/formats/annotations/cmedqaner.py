"""cMedQANER: ``{"text", "mention_data": [{"offset", "mention", "type"}]}``, with no ends."""

from collections.abc import Iterable, Iterator
from typing import Any

from .drafts import Draft, Mention
from .objects import NoteObject


def recognises(note: NoteObject) -> bool:
    """Whether the note's fields give this format away."""
    return "mention_data" in note.fields and "entities" not in note.fields


def read(notes: Iterable[NoteObject]) -> Iterator[Draft]:
    """A mention ends where its quote does."""
    for note in notes:
        record = note.record(note.get("text", str), ("text", "mention_data", "segment"))
        entities = note.optional("mention_data")
        yield Draft(record, entities and [_mention(note, e) for e in note.objects("mention_data")])


def _mention(note: NoteObject, entity: dict[str, Any]) -> Mention:
    start, quote = note.offset(entity.get("offset"), "offset"), note.get("mention", str, entity)
    return Mention(start, start + len(quote), note.label(entity.get("type"), "type"), quote)
