"""Scores of attributes and codes. Those on a gold entity that has a ``score`` are guesses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..core.records import Entity
from .outcomes import ComparedNote
from .strict import precision_recall_f


class Scope(NamedTuple):
    """What the gold annotates and the model gives. Names and values match in any letter case."""

    # For each attribute: the values that the gold has, and the labels that it gives them to.
    values: dict[str, dict[str, str]]
    labels: dict[str, set[str]]
    # The labels whose gold entities have codes.
    coded: set[str]


class Difference(NamedTuple):
    """``attribute`` is None for the code."""

    attribute: str | None
    gold: str | None
    predicted: str | None


def find_scope(notes: Sequence[ComparedNote], attributes: Sequence[str], has_codes: bool) -> Scope:
    """``attributes`` are the model's. The gold's spelling of a name is the one that is shown."""
    scope, given = Scope({}, {}, set()), {name.casefold() for name in attributes}
    spellings: dict[str, str] = {}
    for entity in (e for note in notes for e in note.record.entities if e.score is None):
        for name, value in entity.attributes.items():
            if name.casefold() in given:
                name = spellings.setdefault(name.casefold(), name)
                scope.values.setdefault(name, {}).setdefault(value.casefold(), value)
                scope.labels.setdefault(name, set()).add(entity.label)
        if has_codes and entity.code:
            scope.coded.add(entity.label)
    return scope


def differences(gold: Entity, predicted: Entity, scope: Scope) -> list[Difference]:
    """What is wrong with an entity that was found."""
    return [pair for pair in _pairs(gold, predicted, scope) if pair.gold != pair.predicted]


def attribute_scores(notes: Sequence[ComparedNote], scope: Scope) -> dict[str, Any]:
    """For each attribute and value, over the entities that were found."""
    counts: Counter[tuple[str | None, str | None, str]] = Counter()
    for note in notes:
        for kind, gold, predicted, _ in note.outcomes:
            for name, wanted, given in _pairs(gold, predicted, scope) if kind == "correct" else ():
                counts[name, wanted, "gold"] += 1
                counts[name, given, "predicted"] += 1
                counts[name, given, "right"] += wanted == given
    return {
        name: {
            value: _with_count(
                *(counts[name, value, part] for part in ("right", "predicted", "gold"))
            )
            for value in sorted(values.values())
        }
        for name, values in sorted(scope.values.items())
    }


def code_scores(
    notes: Sequence[ComparedNote], scope: Scope, on_gold: Sequence[bool]
) -> dict[str, Any] | None:
    """``on_gold`` says for each coded gold entity whether the model's best code for it is right."""
    if not scope.coded:
        return None
    right = predicted = wanted = 0
    for note in notes:
        for kind, gold, found, _ in note.outcomes:
            is_coded = bool(gold and gold.code and gold.score is None)
            wanted += is_coded
            # Where the gold has the entity and no code, nothing is known of the code.
            if (
                found
                and found.code
                and found.label in scope.coded
                and (is_coded or kind != "correct")
            ):
                predicted += 1
                right += kind == "correct" and gold is not None and gold.code == found.code
    accuracy = sum(on_gold) / len(on_gold) if on_gold else None
    return {"accuracy": accuracy, "end_to_end": _with_count(right, predicted, wanted)}


def _pairs(gold: Entity | None, predicted: Entity | None, scope: Scope) -> Iterator[Difference]:
    if gold is None or predicted is None or gold.score is not None:
        return
    for name, values in scope.values.items():
        if gold.label in scope.labels[name]:
            # A value that the gold never uses, such as "present", stands for its having none.
            yield Difference(name, *(values.get(_value(one, name)) for one in (gold, predicted)))
    if gold.code and gold.label in scope.coded:
        yield Difference(None, gold.code, predicted.code)


def _value(entity: Entity, name: str) -> str:
    same = (value for own, value in entity.attributes.items() if own.casefold() == name.casefold())
    return next(same, "").casefold()


def _with_count(right: int, predicted: int, gold: int) -> dict[str, float]:
    return {**precision_recall_f(right, predicted, gold), "gold": gold}
