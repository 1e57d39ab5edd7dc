"""Scoring a model against another scheme, by renaming and merging labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..core.errors import InputError
from ..core.records import Entity, Record


class LabelMap(NamedTuple):
    """The name under which each label of the model and of the gold is scored. Others are not."""

    model: dict[str, str]
    gold: dict[str, str]

    def of_gold(self, record: Record) -> Record:
        """The note under the new names."""
        names, looked_for = self.gold, record.looked_for
        return replace(
            record,
            entities=_renamed(record.entities, names),
            unusable=[
                e._replace(label=names[e.label]) for e in record.unusable if e.label in names
            ],
            looked_for=looked_for and frozenset(names[own] for own in looked_for if own in names),
        )

    def of_predictions(self, entities: Iterable[Entity]) -> list[Entity]:
        """Of two that become one, the more confident stays."""
        return _renamed(sorted(entities, key=lambda entity: entity.score or 0.0), self.model)


def parse_map(pairs: Sequence[str], model_labels: set[str], gold_labels: set[str]) -> LabelMap:
    """From ``MODEL_LABEL=GOLD_LABEL``. Gold labels that share a model's label become one.

    A label that both have, and that no pair names, is scored as it is.
    """
    targets: dict[str, set[str]] = {}
    for pair in pairs:
        ours, equals, theirs = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"--map {pair}: write it as MODEL_LABEL=GOLD_LABEL.")
        for label, known, owner in ((ours, model_labels, "model"), (theirs, gold_labels, "gold")):
            if label not in known:
                names = ", ".join(sorted(known))
                raise InputError(f"--map {pair}: the {owner} has no label {label}. It has {names}.")
        targets.setdefault(ours, set()).add(theirs)
    targets |= {label: {label} for label in model_labels & gold_labels if label not in targets}
    groups: dict[str, set[str]] = {}
    for labels in targets.values():
        merged = labels.union(*(groups.get(label, ()) for label in labels))
        groups |= dict.fromkeys(merged, merged)
    gold = {label: "+".join(sorted(group)) for label, group in groups.items()}
    return LabelMap({ours: gold[min(theirs)] for ours, theirs in targets.items()}, gold)


def _renamed(entities: Iterable[Entity], names: dict[str, str]) -> list[Entity]:
    renamed = (replace(e, label=names[e.label]) for e in entities if e.label in names)
    return sorted({entity.key: entity for entity in renamed}.values())
