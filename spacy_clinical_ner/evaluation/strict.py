"""Strict scores: an entity is right when its label and both offsets are the gold's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ..core.records import Entity, Record


def judged(gold: Record, predicted: Sequence[Entity]) -> list[tuple[Entity, bool]]:
    """Each prediction and whether it is right, but for those that the gold says nothing about."""
    answers = {entity.key for entity in gold.entities}
    return [
        (entity, entity.key in answers)
        for entity in predicted
        if entity.key in answers
        or (
            gold.looked_for_label(entity.label)
            and not any(start < entity.end and entity.start < end for start, end in gold.unknown)
        )
    ]


def precision_recall_f(right: float, predicted: float, gold: float) -> dict[str, float]:
    """The three scores from counts of entities, under spaCy's keys."""
    return {
        "p": right / predicted if predicted else 0.0,
        "r": right / gold if gold else 0.0,
        "f": 2 * right / (predicted + gold) if predicted + gold else 0.0,
    }


def strict_scores(notes: Iterable[tuple[Record, Sequence[Entity]]]) -> dict[str, Any]:
    """Score ``(gold, predictions)`` pairs under spaCy's keys. Unusable gold counts as missed."""
    right: Counter[str] = Counter()
    found: Counter[str] = Counter()
    wanted: Counter[str] = Counter()
    for gold, predicted in notes:
        wanted.update(label for _, _, label in {entity.key for entity in gold.entities})
        wanted.update(entity.label for entity in gold.unusable)
        for entity, is_right in judged(gold, predicted):
            found[entity.label] += 1
            right[entity.label] += is_right
    overall = precision_recall_f(right.total(), found.total(), wanted.total())
    per_type = {
        label: precision_recall_f(right[label], found[label], wanted[label])
        for label in sorted(wanted | found)
    }
    return {**{f"ents_{key}": value for key, value in overall.items()}, "ents_per_type": per_type}
