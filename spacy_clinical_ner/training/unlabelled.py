"""Self-training: a model that has learnt a little annotates raw notes, and learns from those too.

It sees them with dropout and with other mentions swapped in, so it has something left to learn.
"""

import logging
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from spacy.language import Language

from ..core.errors import InputError
from ..core.records import Record, fingerprint
from ..formats.notes.columns import Columns
from ..formats.notes.source import Source
from ..pipeline.loading import components
from ..text.batching import batched
from ..text.languages import require_language

# A training cannot show more than this, so a random sample of this size is kept.
MOST_CHARACTERS = 10_000_000
# The share of a training that sees annotated notes alone.
BEGINS_AT = 0.4
# From then on, so much raw text goes with each character of annotated text.
RAW_SHARE = 3
# And so much is labelled in all.
_MOST_LABELLED = 20
logger = logging.getLogger("spacy_clinical_ner")


def read_unlabelled(
    path: Path, text_column: str, encoding: str, annotated: Iterable[Record], lang: str
) -> list[str]:
    """A sample of the distinct raw notes, without any that is also annotated."""
    source = Source(path, Columns(text_column), encoding=encoding)
    if source.is_stream:
        raise InputError("--unlabelled needs a file or a folder, not a pipe.")
    known = {fingerprint(note.text) for note in annotated}
    # The notes with the lowest fingerprints are a random sample, whatever the file's order.
    sample: dict[int, str] = {}
    characters = 0
    for row in source.notes():
        if not isinstance(row, Record):
            logger.warning("%s. It is left out.", row)
        elif row.text.strip() and (mark := fingerprint(row.text)) not in known:
            sample[mark], characters = row.text, characters + len(row.text)
            if characters > 2 * MOST_CHARACTERS:
                sample, characters = dict(_lowest(sample)), MOST_CHARACTERS
    texts = [text for _, text in _lowest(sample)]
    if not texts:
        raise InputError(f"{path} holds no notes other than the annotated ones.")
    require_language(texts, lang, str(path))
    return texts


def label(nlp: Language, texts: Sequence[str], annotated: Sequence[Record]) -> list[Record]:
    """As many of the texts as a training can use, with the entities that the model finds by now.

    It is done once. A model that labelled afresh for each epoch would feed on its own errors.
    """
    chosen = next(batched(texts, size=_MOST_LABELLED * _characters(annotated)))
    component = components(nlp)[0]
    labels = frozenset(component.trainable.state.own_labels)
    docs = component.upstream_docs(nlp, chosen)
    with component.trainable.averaged():
        found = component.trainable.recognizer.find(chosen, docs=docs)
    return [
        Record(
            "",
            text,
            [replace(e, score=None) for e in entities if e.label in labels],
            looked_for=labels,
        )
        for text, entities in zip(chosen, found, strict=True)
    ]


def for_one_epoch(
    labelled: Sequence[Record], annotated: Sequence[Record], rng: random.Random
) -> list[Record]:
    """A random sample of the labelled notes."""
    shuffled, size = rng.sample(labelled, len(labelled)), RAW_SHARE * _characters(annotated)
    return next(batched(shuffled, size=size, length=lambda note: len(note.text)))


def _characters(notes: Iterable[Record]) -> int:
    return sum(len(note.text) for note in notes)


def _lowest(sample: dict[int, str]) -> Iterator[tuple[int, str]]:
    room = MOST_CHARACTERS
    for mark in sorted(sample):
        yield mark, sample[mark]
        if (room := room - len(sample[mark])) <= 0:
            return
