"""Holding out dev notes when the user has none."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from ..core.errors import InputError
from ..core.records import Record, fingerprint

DEV_SHARE = 0.1
FEWEST_DEV_NOTES, MOST_DEV_NOTES = 5, 1000


def hold_out(records: Sequence[Record], group_by: str | None) -> tuple[list[Record], list[Record]]:
    """Split into train and dev. The split depends on the notes alone, not on order or seed.

    Copies of a note stay on one side, as do notes with the same value in the field ``group_by``.
    """
    groups = _groups(records, group_by)
    wanted = min(max(len(records) * DEV_SHARE, FEWEST_DEV_NOTES), MOST_DEV_NOTES, len(records) / 4)
    entities_left = sum(len(record.entities) for record in records)
    dev: list[Record] = []
    # A group with entities comes first, since a dev set without any cannot choose a model.
    for needs_entities in (True, False):
        for key, group in sorted(groups.items()):
            entities = sum(len(record.entities) for record in group)
            fits = len(dev) < wanted and len(dev) + len(group) <= len(records) / 2
            if fits and entities < entities_left and (entities or not needs_entities):
                dev += groups.pop(key)
                entities_left -= entities
                if needs_entities:
                    break
    if not any(record.entities for record in dev):
        unit = f"values of '{group_by}'" if group_by else "different notes"
        raise InputError(
            f"Too few {unit} have entities to hold some out for development. "
            "Annotate more notes, or give --dev."
        )
    return [record for _, group in sorted(groups.items()) for record in group], dev


def _groups(records: Sequence[Record], group_by: str | None) -> dict[int, list[Record]]:
    """Connected notes, under the lowest fingerprint among them."""
    prints = [fingerprint(record.text) for record in records]
    parents = {mark: mark for mark in prints}

    def root(mark: int) -> int:
        while parents[mark] != mark:
            parents[mark] = parents[parents[mark]]
            mark = parents[mark]
        return mark

    if group_by:
        first_note: dict[Hashable, int] = {}
        for record, mark in zip(records, prints, strict=True):
            other = first_note.setdefault(_field(record, group_by), mark)
            lower, higher = sorted((root(mark), root(other)))
            parents[higher] = lower
    groups = defaultdict(list)
    for record, mark in zip(records, prints, strict=True):
        groups[root(mark)].append(record)
    return groups


def _field(record: Record, name: str) -> str:
    value = record.id if name == "id" else record.meta.get(name)
    if value is None or value == "":
        fields = ", ".join(record.meta) or "none"
        raise InputError(
            f"{record.source}: no value for '{name}' to group by. The note's fields: {fields}."
        )
    return str(value).strip()
