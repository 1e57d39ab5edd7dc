"""Registered corpus readers, through which ``spacy train`` reads every format that we do."""

import random
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry, resolve_dot_names

from ..core.errors import InputError
from ..core.records import Record
from ..corpus.reading import ReadOptions, read_notes
from ..formats.docs import add_gold
from ..text.tokens import splits_characters
from .augment import MentionReplacer
from .pieces import Cutter
from .split import hold_out

# The share of the pieces without entities that an epoch shows. They teach little, and calibration
# undoes the bias.
EMPTY_PIECES = 0.3


class Corpus:
    """Whole notes as examples. They are read at first use."""

    def __init__(self, read: Callable[[], list[Record]]) -> None:
        self.read = read

    @cached_property
    def records(self) -> list[Record]:
        return self.read()

    def __call__(self, nlp: Language) -> Iterator[Example]:
        return (_example(nlp, record) for record in self.records)


class TrainingCorpus(Corpus):
    """Each call gives one epoch of shuffled, augmented pieces."""

    def __init__(
        self, read: Callable[[], list[Record]], piece_length: int, replace_mentions: float
    ) -> None:
        super().__init__(read)
        self.piece_length, self.replace_mentions = piece_length, replace_mentions
        self._cutters: list[Cutter] = []

    @cached_property
    def _replacer(self) -> MentionReplacer:
        return MentionReplacer(self.records, self.replace_mentions)

    def cutters(self, nlp: Language) -> list[Cutter]:
        if not self._cutters:
            by_character = splits_characters(nlp.lang or "")
            self._cutters = [Cutter(record, by_character=by_character) for record in self.records]
        return self._cutters

    def __call__(self, nlp: Language) -> Iterator[Example]:
        rng = random.Random(random.random())  # spaCy seeds the global generator.
        pieces = [
            (cutter, tokens)
            for cutter in self.cutters(nlp)
            for tokens in cutter.ranges(self.piece_length, rng)
        ]
        rng.shuffle(pieces)
        for cutter, tokens in pieces:
            piece = cutter.piece(*tokens)
            if piece.entities or rng.random() < EMPTY_PIECES:
                yield _example(nlp, self._replacer(piece, rng))


@registry.readers("spacy_clinical_ner.Corpus.v1")
def corpus(
    path: Path | None,
    format: str | None = None,
    encoding: str = "utf-8",
    annotator: str | None = None,
    empty_notes: Literal["keep", "drop"] | None = None,
    offset_unit: str | None = None,
) -> Corpus:
    """The notes of one file or folder as they are, for any component."""
    options = ReadOptions(format, encoding, annotator, empty_notes, offset_unit)
    return Corpus(lambda: _read(path, options))


@registry.readers("spacy_clinical_ner.Corpora.v1")
def corpora(
    train: Path | None,
    dev: Path | None = None,
    group_by: str | None = None,
    piece_length: int = 128,
    replace_mentions: float = 0.0,
    format: str | None = None,
    encoding: str = "utf-8",
    annotator: str | None = None,
    empty_notes: Literal["keep", "drop"] | None = None,
    offset_unit: str | None = None,
) -> dict[str, Corpus]:
    """``corpora.train`` and ``corpora.dev``. Without ``dev``, some notes are held out."""
    options = ReadOptions(format, encoding, annotator, empty_notes, offset_unit)
    if piece_length < 8:
        raise InputError(f"piece_length must be at least 8, but is {piece_length}.")

    def split() -> tuple[list[Record], list[Record]]:
        notes = _read(train, options)
        return (notes, _read(dev, options)) if dev else hold_out(notes, group_by)

    return {
        "train": TrainingCorpus(lambda: split()[0], piece_length, replace_mentions),
        "dev": Corpus(lambda: split()[1]),
    }


def configured_corpora(config: Any) -> tuple[Any, Any]:
    """The train and dev corpus that a pipeline's config names."""
    config = config.interpolate()
    names = [config["training"]["train_corpus"], config["training"]["dev_corpus"]]
    return resolve_dot_names(config, names)  # type: ignore[return-value]


def _read(path: Path | None, options: ReadOptions) -> list[Record]:
    if path is None:
        raise InputError("No training data was given. Set --paths.train.")
    path = Path(path)
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    stamp = tuple((file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.exists())
    return _read_unchanged(path.absolute(), options, stamp)


# spaCy resolves the corpora anew for each stage of a training.
@lru_cache(maxsize=2)
def _read_unchanged(path: Path, options: ReadOptions, stamp: tuple) -> list[Record]:
    return read_notes(path, options)


def _example(nlp: Language, record: Record) -> Example:
    doc = nlp.make_doc(record.text)
    return Example(doc, add_gold(doc.copy(), record))
