"""What is kept of coded annotations: for each wording and code, its units and a count."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.records import Record
from ..layers.bag import Bags
from ..text.featurizers import drop_missing
from .units import UNITS, Wordings


class Coded(NamedTuple):
    """A gold mention with its code, and the number of its note."""

    text: str
    label: str
    code: str
    note: int


class Memory(NamedTuple):
    """An entry for each wording, label and code. ``notes`` counts the notes that had it."""

    wordings: Wordings
    labels: list[str]
    codes: list[str]
    notes: np.ndarray


NO_MEMORY = Memory(
    Wordings(Bags(np.zeros(0, np.int32), np.zeros(1, np.int64)), np.zeros(0, np.int64)),
    [],
    [],
    np.zeros(0, np.int64),
)


def coded_mentions(notes: Sequence[Record]) -> list[Coded]:
    """The code of a predicted entity is a guess, and is left out."""
    return [
        Coded(note.text[entity.start : entity.end], entity.label, entity.code, number)
        for number, note in enumerate(notes)
        for entity in note.entities
        if entity.code and entity.score is None
    ]


def remember(
    mentions: Sequence[Coded], wordings: Wordings, listed: Wordings, earlier: Memory
) -> Memory:
    """The earlier memory and the mentions, whose ``wordings`` those are.

    A unit that only one note has, and no term of the list, is left out: it could be a name.
    """
    units, offsets = wordings.units
    owners = np.repeat([mention.note for mention in mentions], np.diff(offsets))
    notes_of_unit = np.bincount(np.unique(owners * UNITS + units) % UNITS, minlength=UNITS)
    notes_of_unit[listed.join(earlier.wordings).units.buckets] = 2
    kept, kept_offsets = drop_missing(np.where(notes_of_unit[units] > 1, units, -1), offsets)
    wordings = earlier.wordings.join(Wordings(Bags(kept, kept_offsets), wordings.wholes))
    labels = [*earlier.labels, *(mention.label for mention in mentions)]
    codes = [*earlier.codes, *(mention.code for mention in mentions)]
    keys = list(zip(wordings.wholes.tolist(), labels, codes, strict=True))
    old, numbers = len(earlier.codes), {key: number for number, key in enumerate(keys)}
    notes = Counter(dict(zip(keys[:old], earlier.notes.tolist(), strict=True)))
    notes.update(key for key, _ in set(zip(keys[old:], (m.note for m in mentions), strict=True)))
    # Sorted by hash, the order says nothing of which wordings shared a note.
    distinct = sorted(numbers)
    return Memory(
        wordings.select(np.array([numbers[key] for key in distinct])),
        [label for _, label, _ in distinct],
        [code for _, _, code in distinct],
        np.array([notes[key] for key in distinct], np.int64),
    )
