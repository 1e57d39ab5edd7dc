"""What each language's bundled models learn from. No test split is used, not even its text."""

import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import srsly

from spacy_clinical_ner.core.records import Record
from spacy_clinical_ner.corpus.public import load_public
from spacy_clinical_ner.text.batching import batched

from .chinese_terms import all_terms
from .composing import write_notes

CORPORA = {"es": ("cantemist", "spaccc", "cardioccc"), "en": ("bc5cdr",), "zh": ("cmedqaner",)}
# The Spanish notes name drugs and no diseases. Saying both spares the model a group of labels.
COMPOSED_LABELS = {"es": frozenset(("FARMACO", "ENFERMEDAD"))}
# In characters. The largest Chinese sources are patients' chat, which is least like a note.
MOST_FROM_ONE_SOURCE = 700_000


class Material(NamedTuple):
    train: list[Record]
    dev: list[Record]
    composed: list[Record]
    pretraining_text: list[str]


def gather(lang: str, data: Path, composed_notes: int) -> Material:
    """``data`` holds the folders that bundling/README.md lists."""
    train, dev = [], []
    for corpus in CORPORA[lang]:
        splits = load_public(corpus, data / corpus)
        labels = frozenset(entity.label for note in splits["train"] for entity in note.entities)
        train += [_spans_only(note, labels) for note in splits["train"]]
        dev += [_spans_only(note, labels) for note in splits["dev"]]
    if lang == "en":  # Its dev set is as large as its training set, and English text is scarce.
        train, dev = train + dev[1::3] + dev[2::3], dev[::3]
    scope = COMPOSED_LABELS.get(lang, labels)
    composed = [_spans_only(note, scope) for note in write_notes(lang, composed_notes, data)]
    unlabelled = _unlabelled(lang, data)
    # The Spanish cases have prose enough, and the composed notes add only names.
    annotated = train if lang == "es" else train + composed
    texts = [*(note.text for note in annotated), *unlabelled, *_word_lists(lang, data)]
    return Material(train, dev, composed, random.Random(0).sample(texts, len(texts)))


def _spans_only(note: Record, labels: frozenset[str]) -> Record:
    """No bundled model may learn codes. Each corpus looked for its own labels alone."""
    entities = [replace(entity, code=None, attributes={}) for entity in note.entities]
    return replace(note, entities=entities, meta={}, looked_for=labels)


def _unlabelled(lang: str, data: Path) -> list[str]:
    if lang == "es":
        return [case["text"] for case in srsly.read_jsonl(data / "cantemist" / "unlabelled.jsonl")]
    files = sorted((data / "zh-text").glob("*.txt")) if lang == "zh" else []
    passages = []
    for path in files:
        text = path.read_text("utf-8-sig")
        lines = [line for line in text.split("\n") if line.strip()]
        share = min(1, MOST_FROM_ONE_SOURCE / len(text))
        passages += random.Random(0).sample(lines, round(share * len(lines)))
    return passages


def _word_lists(lang: str, data: Path) -> list[str]:
    """The Chinese ICD names and THUOCL's words, some dozen to a passage."""
    terms, rng = all_terms(data) if lang == "zh" else [], random.Random(0)
    rng.shuffle(terms)
    return [rng.choice("，；、\n").join(some) for some in batched(terms, size=150)]
