"""Pairing a note's predictions with its gold, one to one, and naming each kind of error."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.records import Entity, Record
from .strict import judged

ERRORS = {
    "missed": "Missed",
    "spurious": "Spurious",
    "boundary": "Wrong boundary",
    "label": "Wrong label",
}


class Outcome(NamedTuple):
    """``kind`` is "correct" or a key of ``ERRORS``. Unusable gold has a label but no place."""

    kind: str
    gold: Entity | None
    predicted: Entity | None
    unusable: bool = False


class ComparedNote(NamedTuple):
    """``exposure`` says how the model has met the note: "training", "dev" or "unseen"."""

    record: Record
    predicted: Sequence[Entity]
    outcomes: list[Outcome]
    exposure: str


def compare(record: Record, predicted: Sequence[Entity], exposure: str = "unseen") -> ComparedNote:
    """Pair exact matches first, then overlaps of one label, then others, the closest first."""
    answers = {entity.key: entity for entity in record.entities}
    wanted = set(answers.values())
    outcomes, wrong = [], set()
    for entity, is_right in judged(record, predicted):
        if is_right:
            gold = answers[entity.key]
            wanted.discard(gold)
            outcomes.append(Outcome("correct", gold, entity))
        else:
            wrong.add(entity)
    for gold, entity in sorted(_overlapping(wanted, wrong), key=_distance):
        if gold in wanted and entity in wrong:
            wanted.remove(gold)
            wrong.remove(entity)
            kind = "boundary" if gold.label == entity.label else "label"
            outcomes.append(Outcome(kind, gold, entity))
    outcomes += [Outcome("missed", gold, None) for gold in sorted(wanted)]
    outcomes += [Outcome("spurious", None, entity) for entity in sorted(wrong)]
    outcomes += [Outcome("missed", Entity(*gold[:3]), None, True) for gold in record.unusable]
    return ComparedNote(record, predicted, outcomes, exposure)


def _overlapping(gold: set[Entity], predicted: set[Entity]) -> Iterator[tuple[Entity, Entity]]:
    """Every pair that shares a character, in one sweep: a long note has too many to try all."""
    sides = [(entity, True) for entity in gold] + [(entity, False) for entity in predicted]
    still_open: list[tuple[Entity, bool]] = []
    for entity, is_gold in sorted(sides, key=lambda side: side[0].key):
        still_open = [side for side in still_open if side[0].end > entity.start]
        for other, other_is_gold in still_open:
            if is_gold != other_is_gold:
                yield (entity, other) if is_gold else (other, entity)
        still_open.append((entity, is_gold))


def _distance(pair: tuple[Entity, Entity]) -> tuple[bool, float]:
    gold, entity = pair
    shared = min(gold.end, entity.end) - max(gold.start, entity.start)
    covered = max(gold.end, entity.end) - min(gold.start, entity.start)
    return gold.label != entity.label, -shared / covered
