"""CMeEE: ``{"text", "entities": [{"start_idx", "end_idx", "type", "entity"}]}``.

``end_idx`` is inclusive, unless the quotes show otherwise.
"""

from collections.abc import Iterable, Iterator

from .drafts import Draft
from .objects import NoteObject


def recognises(note: NoteObject) -> bool:
    """Whether the note's fields give this format away."""
    return note.first_has("entities", "start_idx")


def read(notes: Iterable[NoteObject]) -> Iterator[Draft]:
    """The ends are left as the file states them."""
    for note in notes:
        entities = note.optional("entities")
        yield Draft(
            note.record(note.get("text", str), ("text", "entities")),
            entities
            and [note.mention(e, "start_idx", "end_idx", "type", "entity") for e in entities],
        )
