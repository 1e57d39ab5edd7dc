"""The notes of one training: read once for each pipeline, and split into train and dev."""

from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from spacy.language import Language

from ..core.errors import InputError
from ..core.records import Record
from ..corpus.reading import ReadOptions, read_notes
from .split import Split, gold_if_any, hold_out

# spaCy builds the corpora anew for each stage of a training, and only the pipeline lasts.
_READ: WeakKeyDictionary[Language, dict["NoteFiles", Split]] = WeakKeyDictionary()


@dataclass(frozen=True)
class NoteFiles:
    """Where the notes are. Without ``dev``, some are held out if ``holds_out``."""

    train: Path | None
    options: ReadOptions
    dev: Path | None = None
    group_by: str | None = None
    holds_out: bool = True

    def read(self, nlp: Language) -> Split:
        """The notes, each of which says what labels it looked for."""
        known = _READ.setdefault(nlp, {})
        if self not in known:
            train, dev = self._split()
            known[self] = Split(_with_scope(train, train), _with_scope(dev, [*train, *dev]))
        return known[self]

    def _split(self) -> Split:
        if self.train is None:
            raise InputError("No training data was given. Set --paths.train.")
        notes = read_notes(Path(self.train), self.options)
        if self.dev is None:
            return hold_out(notes, self.group_by) if self.holds_out else Split(notes, [])
        dev = gold_if_any(read_notes(Path(self.dev), self.options))
        if not any(note.entities for note in dev):
            raise InputError(f"{self.dev} holds no entities, so it cannot choose a model.")
        return Split(notes, dev)


def _with_scope(notes: list[Record], corpus: list[Record]) -> list[Record]:
    """A note that does not say otherwise looked for the labels that its corpus uses."""
    used = frozenset(entity.label for note in corpus for entity in note.entities)
    return [replace(note, looked_for=used) if note.looked_for is None else note for note in notes]
