"""Lists of tokens and tags, as Hugging Face datasets have them: ``{"tokens", "ner_tags"}``."""

from collections.abc import Iterable, Iterator

from .drafts import Draft
from .objects import NoteObject
from .tags import TaggedNote, parse_tag, to_drafts

_TOKENS = ("tokens", "words")
_TAGS = ("ner_tags", "tags", "labels", "ner")


def recognises(note: NoteObject) -> bool:
    """Whether the note's fields give this format away."""
    if "entities" in note.fields or "spans" in note.fields:
        return False
    match note.fields.get(_present(note, _TOKENS)), note.fields.get(_present(note, _TAGS)):
        case [[str(), *_], [str() | int(), *_]]:
            return True
    return False


def read(notes: Iterable[NoteObject]) -> Iterator[Draft]:
    """A note's ``text`` is kept if it has one, and is otherwise made from the tokens."""
    tagged = []
    for note in notes:
        if note.optional(_present(note, _TAGS)) is None:
            yield Draft.unannotated(note.source)
        else:
            tagged.append(_tagged(note))
    yield from to_drafts(tagged)


def _present(note: NoteObject, names: tuple[str, ...]) -> str:
    return next((name for name in names if name in note.fields), names[0])


def _tagged(note: NoteObject) -> TaggedNote:
    tokens_name, tags_name = _present(note, _TOKENS), _present(note, _TAGS)
    tokens, names = note.get(tokens_name, list), note.get(tags_name, list)
    if not all(isinstance(token, str) and token for token in tokens):
        raise note.error(f'every item of "{tokens_name}" must be a word')
    if len(tokens) != len(names):
        raise note.error(f"there are {len(tokens)} tokens and {len(names)} tags")
    if any(type(name) is int for name in names):
        raise note.error("the tags are numbers. Save their names instead, such as O and B-DRUG")
    tags = [tag for name in names if isinstance(name, str) and (tag := parse_tag(name.strip()))]
    if len(tags) != len(names):
        raise note.error(f'every item of "{tags_name}" must be a tag such as O or B-DRUG')
    text = "" if note.fields.get("text") is None else note.get("text", str)
    return TaggedNote(note.record(text, ("text", tokens_name, tags_name)), tokens, tags)
