"""The notes that each model of a build is trained on: gold, composed and model-labelled ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from spacy_clinical_ner.core.records import Entity, Record

# The labeller's entities below this confidence are neither taught nor denied.
SURE = 0.5


def model_labelled(
    texts: Sequence[str], predictions: Iterable[dict[str, Any]], labels: frozenset[str]
) -> Iterator[Record]:
    """The texts, with the spans that ``annotate --no-text --threshold 0`` gave them."""
    for text, line in zip(texts, predictions, strict=True):
        found = [Entity(e["start"], e["end"], e["label"], e["score"]) for e in line["entities"]]
        sure = [replace(entity, score=None) for entity in found if (entity.score or 0) >= SURE]
        unsure = [entity.offsets for entity in found if (entity.score or 0) < SURE]
        yield Record(line["id"], text, sure, unknown=unsure, looked_for=labels)
