"""Prodigy: ``{"text", "spans": [{"start", "end", "label"}], "answer"}`` on each line."""

from collections.abc import Iterable, Iterator

from .drafts import Draft
from .objects import NoteObject

_FIELDS = ("text", "spans", "tokens", "answer")
_ANSWERS = ("accept", "reject", "ignore")
# In these views nobody looks for entities: an answer judges the spans shown, if any.
_PARTIAL_VIEWS = ("ner", "spans", "classification", "choice", "text")


def recognises(note: NoteObject) -> bool:
    """Whether the note's fields give this format away."""
    return "entities" not in note.fields and (
        "spans" in note.fields or note.fields.get("answer") in _ANSWERS
    )


def read(notes: Iterable[NoteObject]) -> Iterator[Draft]:
    """Only accepted answers are annotations. Copies of a note share their text."""
    for note in notes:
        fields, spans = note.fields, note.optional("spans")
        # Prodigy's input files have spans and no answers.
        answer = fields.get("answer", None if spans is None else "accept")
        if answer is not None and answer not in _ANSWERS:
            raise note.error('"answer" must be accept, reject or ignore')
        partial = fields.get("_view_id") in _PARTIAL_VIEWS or fields.get("_is_binary") is True
        if answer != "accept" or (partial and not spans):
            yield Draft.unannotated(note.source)
            continue
        text = note.get("text", str)
        internal = [name for name in fields if name.startswith("_")]
        yield Draft(
            note.record(text, [*_FIELDS, *internal]),
            [note.mention(span, "start", "end", "label", "text") for span in spans or ()],
            key=text,
            annotator=str(fields.get("_annotator_id") or fields.get("_session_id") or "unnamed"),
            submitted="answer" in fields,
            partial=partial,
        )
