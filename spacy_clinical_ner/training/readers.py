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
from ..pipeline.loading import components
from ..text.rules import TextRules
from .epochs import Epochs, Recipe
from .notes import NoteFiles
from .unlabelled import BEGINS_AT, for_one_epoch, label

Part = Literal["train", "dev"]
# The share of a training after which borrowed dev notes are learnt too.
RETURNED_AT = 0.6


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

    def notes(self, nlp: Language) -> list[Record]:
        """None once they are being learnt, since they could only flatter the model."""
        return [] if _returned(self.files, nlp) else super().notes(nlp)

    def __call__(self, nlp: Language) -> Iterator[Example]:
        return (make_example(nlp, record.trimmed()) for record in self.notes(nlp))


class TrainingCorpus(Corpus):
    """Each call gives one epoch of shuffled, augmented pieces."""

    def __init__(self, files: NoteFiles, recipe: Recipe) -> None:
        super().__init__(files, "train")
        self.recipe = recipe
        self._epochs: Epochs | None = None
        self._labelled: list[Record] = []

    def notes(self, nlp: Language) -> list[Record]:
        """All that will have been learnt by the end."""
        return [*super().notes(nlp), *self.files.borrowed(nlp)]

    def raw_texts(self, nlp: Language) -> list[str]:
        """The unlabelled notes."""
        return self.files.read_raw(nlp)

    def epochs(self, nlp: Language) -> Epochs:
        """The source of the annotated pieces, at this stage of the training."""
        notes = self.notes(nlp) if _returned(self.files, nlp) else super().notes(nlp)
        if self._epochs is None or len(self._epochs.notes) != len(notes):
            self._epochs = Epochs(notes, TextRules.for_language(nlp.lang or "xx"), self.recipe)
        return self._epochs

    def __call__(self, nlp: Language) -> Iterator[Example]:
        rng = random.Random(random.random())  # spaCy seeds the global generator.
        epochs = self.epochs(nlp)
        if self.raw_texts(nlp) and _share_done(nlp) >= BEGINS_AT:
            self._labelled = self._labelled or label(nlp, self.raw_texts(nlp), epochs.notes)
            guessed = for_one_epoch(self._labelled, epochs.notes, rng)
            epochs = Epochs([*epochs.notes, *guessed], epochs.rules, self.recipe)
        return (make_example(nlp, piece) for piece in epochs.draw(rng))


def _returned(files: NoteFiles, nlp: Language) -> list[Record]:
    return files.borrowed(nlp) if _share_done(nlp) > RETURNED_AT else []


def _share_done(nlp: Language) -> float:
    """spaCy tells a corpus nothing of its steps, but our component counts them."""
    taken = max((component.steps_taken for component in components(nlp)), default=0)
    planned = nlp.config["training"]["max_steps"] if taken else 0
    # The first step is not among the planned ones.
    return (taken - 1) / planned if planned and isinstance(planned, int) else 0.0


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
    unlabelled: Path | None = None,
    text_column: str = "text",
) -> dict[str, Corpus]:
    """``corpora.train`` and ``corpora.dev``. Without ``dev``, some notes are held out."""
    if piece_length < 8:
        raise InputError(f"piece_length must be at least 8, but is {piece_length}.")
    options = ReadOptions(format, encoding, annotator, empty_notes, offset_unit)
    files = NoteFiles(train, options, dev, group_by, unlabelled=unlabelled, text_column=text_column)
    recipe = Recipe(piece_length, replace_mentions, vary_layout)
    return {"train": TrainingCorpus(files, recipe), "dev": DevCorpus(files, "dev")}


def configured_corpus(nlp: Language, part: Part) -> AnyCorpus:
    """The corpus that the pipeline's config names."""
    config = nlp.config.interpolate()
    return resolve_dot_names(config, [config["training"][f"{part}_corpus"]])[0]


def configured_notes(nlp: Language, part: Part, spans_key: str = SPANS_KEY) -> list[Record]:
    """The whole notes of that corpus."""
    return notes_of(configured_corpus(nlp, part), nlp, spans_key)
