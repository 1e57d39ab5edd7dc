"""What each language's bundled models learn from. No test split is read, not even its text."""

import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import srsly

from spacy_clinical_ner.core.records import Record
from spacy_clinical_ner.corpus.public import load_public
from spacy_clinical_ner.text.batching import batched

CORPORA = {"es": ("cantemist", "spaccc", "cardioccc"), "en": ("bc5cdr",), "zh": ("cmedqaner",)}
WRITTEN_NOTES = 4_000


class Material(NamedTuple):
    train: list[Record]
    dev: list[Record]
    # Text that a transformer will label, and text that only pretraining sees.
    unlabelled: list[str]
    word_lists: list[str]

    def pretraining_text(self) -> list[str]:
        texts = [*(note.text for note in self.train), *self.unlabelled, *self.word_lists]
        return random.Random(0).sample(texts, len(texts))


def gather(lang: str, data: Path) -> Material:
    """``data`` holds the folders that bundling/README.md lists."""
    material = Material([], [], [], [])
    for corpus in CORPORA[lang]:
        splits = load_public(corpus, data / corpus)
        labels = frozenset(entity.label for note in splits["train"] for entity in note.entities)
        material.train.extend(_spans_only(note, labels) for note in splits["train"])
        material.dev.extend(_spans_only(note, labels) for note in splits["dev"])
    if lang == "es":
        cases = srsly.read_jsonl(data / "cantemist" / "unlabelled.jsonl")
        material.unlabelled.extend(case["text"] for case in cases)
    if lang == "zh":
        from .hospital_notes import write_notes

        material.train.extend(write_notes(WRITTEN_NOTES, data))
        material.unlabelled.extend(_lines(*sorted((data / "zh-text").glob("*.txt"))))
        material.word_lists.extend(_chinese_terms(data))
    return material


def _spans_only(note: Record, labels: frozenset[str]) -> Record:
    """No bundled model may learn codes. Each corpus looked for its own labels alone."""
    entities = [replace(entity, code=None, attributes={}) for entity in note.entities]
    return replace(note, entities=entities, meta={}, looked_for=labels)


def _chinese_terms(data: Path) -> list[str]:
    """The ICD names without their codes, and THUOCL's words, some dozen to a passage."""
    names = (line.partition(" ")[2] for line in _lines(*sorted((data / "icd-zh").glob("*.dat"))))
    words = (line.split()[0] for line in _lines(data / "thuocl" / "THUOCL_medical.txt"))
    terms, rng = sorted({*names, *words}), random.Random(0)
    rng.shuffle(terms)
    return [rng.choice("，；、\n").join(some) for some in batched(terms, size=150)]


def _lines(*paths: Path) -> list[str]:
    lines = (line for path in paths for line in path.read_text("utf-8-sig").split("\n"))
    return [line for line in lines if line.strip()]
