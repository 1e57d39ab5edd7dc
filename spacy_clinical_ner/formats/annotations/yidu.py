"""Yidu-S4K: ``{"originalText", "entities": [{"start_pos", "end_pos", "label_type"}]}``."""

from collections.abc import Iterable, Iterator

from .drafts import Draft
from .objects import NoteObject


def recognises(note: NoteObject) -> bool:
    """Whether the note's fields give this format away."""
    return "originalText" in note.fields and "text" not in note.fields


def read(notes: Iterable[NoteObject]) -> Iterator[Draft]:
    """A note without the field ``entities`` is not annotated."""
    for note in notes:
        record = note.record(note.get("originalText", str), ("originalText", "entities"))
        entities = note.optional("entities")
        yield Draft(
            record,
            entities and [note.mention(e, "start_pos", "end_pos", "label_type") for e in entities],
        )
