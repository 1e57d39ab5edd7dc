"""Holding out dev notes when the user has none."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..core.errors import InputError
from ..core.records import Record, fingerprint

DEV_SHARE = 0.1
# With fewer, which checkpoint scores best is mostly chance, and the last is the better choice.
FEWEST_DEV_ENTITIES = 500
FEWEST_DEV_NOTES, MOST_DEV_NOTES = 5, 1000
# Field names, without case, spaces and punctuation, that say whose note it is.
_PATIENT = re.compile(
    r"(id)?(patient|paciente|患者|病人)(id|no|number|编号|号)?|(subject|person)id|mrn|nhc"
)
logger = logging.getLogger("spacy_clinical_ner")


class Split(NamedTuple):
    """The notes to learn from, and those that choose the checkpoint and calibrate."""

    train: list[Record]
    dev: list[Record]


def too_few_to_choose(dev: Sequence[Record]) -> bool:
    """Whether these dev notes would choose a checkpoint at random."""
    return sum(len(note.entities) for note in dev) < FEWEST_DEV_ENTITIES


def gold_if_any(records: Sequence[Record]) -> list[Record]:
    """The notes that may judge a model: no predictions, unless there is nothing else.

    Among predictions a note without entities may be one too, as it has no score to show it.
    """
    gold = [record for record in records if record.entities and not record.is_predicted]
    return gold if gold and any(record.is_predicted for record in records) else list(records)


def hold_out(records: Sequence[Record], group_by: str | None) -> Split:
    """Split into train and dev. The split depends on the notes alone, not on order or seed.

    Copies of a note stay on one side, as do notes with the same value in the field ``group_by``
    or, without that, in a field that names the patient.
    """
    owners = [_field(record, group_by) if group_by else _patient(record) for record in records]
    split = _hold_out(records, owners)
    if split is None and not group_by and any(owners):
        logger.warning("Too few patients to hold some out, so a patient's notes are on both sides.")
        split = _hold_out(records, [None] * len(records))
    if split is None:
        unit = f"values of '{group_by}'" if group_by else "different notes"
        raise InputError(
            f"Too few {unit} have entities to hold some out for development. "
            "Annotate more notes, or give --dev."
        )
    return split


def _hold_out(records: Sequence[Record], owners: Sequence[str | None]) -> Split | None:
    groups = _groups(records, owners)
    judges = set(map(id, gold_if_any(records)))
    wanted = min(max(len(judges) * DEV_SHARE, FEWEST_DEV_NOTES), MOST_DEV_NOTES, len(judges) / 4)
    entities_left, taken = sum(len(record.entities) for record in records), 0
    dev: list[Record] = []
    # A group with entities comes first, since a dev set without any cannot choose a model.
    for needs_entities in (True, False):
        for key, group in sorted(groups.items()):
            # The predictions in a group that is held out are used on neither side.
            usable = [record for record in group if id(record) in judges]
            entities = sum(len(record.entities) for record in group)
            fits = len(dev) < wanted and taken + len(group) <= len(records) / 2
            if usable and fits and entities < entities_left and (entities or not needs_entities):
                dev += usable
                taken += len(groups.pop(key))
                entities_left -= entities
                if needs_entities:
                    break
    train = [record for _, group in sorted(groups.items()) for record in group]
    return Split(train, dev) if any(record.entities for record in dev) else None


def _groups(records: Sequence[Record], owners: Sequence[str | None]) -> dict[int, list[Record]]:
    """Notes that share their text or their owner, under the lowest fingerprint among them."""
    prints = [fingerprint(record.text) for record in records]
    parents = {mark: mark for mark in prints}

    def root(mark: int) -> int:
        while parents[mark] != mark:
            parents[mark] = parents[parents[mark]]
            mark = parents[mark]
        return mark

    first_note: dict[str, int] = {}
    for owner, mark in zip(owners, prints, strict=True):
        if owner:
            lower, higher = sorted((root(mark), root(first_note.setdefault(owner, mark))))
            parents[higher] = lower
    groups = defaultdict(list)
    for record, mark in zip(records, prints, strict=True):
        groups[root(mark)].append(record)
    return groups


def _patient(record: Record) -> str | None:
    for name, value in record.meta.items():
        if value is not None and _PATIENT.fullmatch(re.sub(r"[\W_]", "", name.casefold())):
            return str(value).strip()
    return None


def _field(record: Record, name: str) -> str:
    value = record.id if name == "id" else record.meta.get(name)
    if value is None or value == "":
        fields = ", ".join(record.meta) or "none"
        raise InputError(
            f"{record.source}: no value for '{name}' to group by. The note's fields: {fields}."
        )
    return str(value).strip()
