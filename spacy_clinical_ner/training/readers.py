"""Registered corpus readers, through which ``spacy train`` reads every format that we do."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry, resolve_dot_names

from ..core.errors import InputError
from ..core.records import Record
from ..corpus.reading import ReadOptions
from ..formats.docs import SPANS_KEY
from ..pipeline.examples import AnyCorpus, make_example, notes_of
from ..text.rules import TextRules
from .epochs import Epochs, Recipe
from .notes import NoteFiles

Part = Literal["train", "dev"]


class Corpus:
    """Whole notes as examples. They are read at first use."""

    def __init__(self, files: NoteFiles, part: Part) -> None:
        self.files, self.part = files, part

    def notes(self, nlp: Language) -> list[Record]:
        """The notes, as their file has them."""
        return getattr(self.files.read(nlp), self.part)

    def __call__(self, nlp: Language) -> Iterator[Example]:
        return (make_example(nlp, record) for record in self.notes(nlp))


class DevCorpus(Corpus):
    """Whole notes, without the whitespace at their entities' edges that no prediction has."""

    def __call__(self, nlp: Language) -> Iterator[Example]:
        return (make_example(nlp, record.trimmed()) for record in self.notes(nlp))


class TrainingCorpus(Corpus):
    """Each call gives one epoch of shuffled, augmented pieces."""

    def __init__(self, files: NoteFiles, recipe: Recipe) -> None:
        super().__init__(files, "train")
        self.recipe = recipe
        self._epochs: Epochs | None = None

    def epochs(self, nlp: Language) -> Epochs:
        """The source of the pieces."""
        rules = TextRules.for_language(nlp.lang or "xx")
        self._epochs = self._epochs or Epochs(self.notes(nlp), rules, self.recipe)
        return self._epochs

    def __call__(self, nlp: Language) -> Iterator[Example]:
        rng = random.Random(random.random())  # spaCy seeds the global generator.
        return (make_example(nlp, piece) for piece in self.epochs(nlp).draw(rng))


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
    return Corpus(NoteFiles(path, options, holds_out=False), "train")


@registry.readers("spacy_clinical_ner.Corpora.v1")
def corpora(
    train: Path | None,
    dev: Path | None = None,
    group_by: str | None = None,
    piece_length: int = 128,
    replace_mentions: float = 0.0,
    vary_layout: float = 0.1,
    format: str | None = None,
    encoding: str = "utf-8",
    annotator: str | None = None,
    empty_notes: Literal["keep", "drop"] | None = None,
    offset_unit: str | None = None,
) -> dict[str, Corpus]:
    """``corpora.train`` and ``corpora.dev``. Without ``dev``, some notes are held out."""
    if piece_length < 8:
        raise InputError(f"piece_length must be at least 8, but is {piece_length}.")
    options = ReadOptions(format, encoding, annotator, empty_notes, offset_unit)
    files = NoteFiles(train, options, dev, group_by)
    recipe = Recipe(piece_length, replace_mentions, vary_layout)
    return {"train": TrainingCorpus(files, recipe), "dev": DevCorpus(files, "dev")}


def configured_corpus(nlp: Language, part: Part) -> AnyCorpus:
    """The corpus that the pipeline's config names."""
    config = nlp.config.interpolate()
    return resolve_dot_names(config, [config["training"][f"{part}_corpus"]])[0]


def configured_notes(nlp: Language, part: Part, spans_key: str = SPANS_KEY) -> list[Record]:
    """The whole notes of that corpus."""
    return notes_of(configured_corpus(nlp, part), nlp, spans_key)
