"""The notes of one training: read once for each pipeline, and split into train and dev."""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from weakref import WeakKeyDictionary

from spacy.language import Language

from ..core.errors import InputError
from ..core.records import Record
from ..corpus.reading import ReadOptions, read_notes
from .split import Split, gold_if_any, hold_out, too_few_to_choose
from .unlabelled import read_unlabelled

# spaCy builds the corpora anew for each stage of a training, and only the pipeline lasts.
_READ: WeakKeyDictionary[Language, dict[NoteFiles, Split]] = WeakKeyDictionary()
_READ_RAW: WeakKeyDictionary[Language, dict[NoteFiles, list[str]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class NoteFiles:
    """Where the notes are. Without ``dev``, some are held out if ``holds_out``."""

    train: Path | None
    options: ReadOptions
    dev: Path | None = None
    group_by: str | None = None
    holds_out: bool = True
    unlabelled: Path | None = None
    text_column: str = "text"

    def read(self, nlp: Language) -> Split:
        """The notes, each of which says what labels it looked for."""
        known = _READ.setdefault(nlp, {})
        if self not in known:
            train, dev = self._split()
            known[self] = Split(_with_scope(train, train), _with_scope(dev, [*train, *dev]))
        return known[self]

    def read_raw(self, nlp: Language) -> list[str]:
        """The texts of the unlabelled notes."""
        known = _READ_RAW.setdefault(nlp, {})
        if self.unlabelled and self not in known:
            reading = Path(self.unlabelled), self.text_column, self.options.encoding
            known[self] = read_unlabelled(*reading, chain(*self.read(nlp)), nlp.lang or "xx")
        return known.get(self, [])

    def borrowed(self, nlp: Language) -> list[Record]:
        """The notes that are held out for a part of the training only, and then learnt too.

        Where notes are few, each teaches much, and a handful cannot choose a checkpoint anyway.
        """
        dev = self.read(nlp).dev
        return dev if self.dev is None and too_few_to_choose(dev) else []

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
