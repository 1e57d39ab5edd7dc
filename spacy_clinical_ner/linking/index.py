"""An inverted index of entries: the list's terms, and then the wordings that were annotated."""

from typing import NamedTuple

import numpy as np

from ..core.jit import kernel, subkernel
from .units import UNITS, Wordings

# How much a whole word weighs beside one run of letters, and a character beside a pair.
WORD_WEIGHT, CHARACTER_WEIGHT = 6.0, 10.0
# A unit that no entry has weighs this share of the rarest. It may be noise, such as a size.
_UNKNOWN_RARITY = 0.7
# How many postings a search reads, those of the rarest units first.
_MOST_POSTINGS = 6_000


class Index(NamedTuple):
    """Arrays alone, so that kernels can take them."""

    # Entry ``i`` has ``units[offsets[i]:offsets[i + 1]]``, whose weights add up to ``sizes[i]``.
    units: np.ndarray
    offsets: np.ndarray
    sizes: np.ndarray
    wholes: np.ndarray
    codes: np.ndarray
    # The label that an entity must have, or -1 for any.
    labels: np.ndarray
    # How many notes gave the wording this code. 0 for a term of the list.
    notes: np.ndarray
    # Unit ``u`` is in the entries ``postings[starts[u]:starts[u + 1]]``, the smallest first.
    postings: np.ndarray
    starts: np.ndarray
    weights: np.ndarray
    # Code ``c`` has the entries ``members[member_starts[c]:member_starts[c + 1]]``.
    members: np.ndarray
    member_starts: np.ndarray
    # For each code, the range ``first:last`` of the codes that have the same first section.
    families: np.ndarray


def build_index(
    entries: Wordings,
    codes: np.ndarray,
    labels: np.ndarray,
    notes: np.ndarray,
    families: np.ndarray,
    by_character: bool,
) -> Index:
    """A unit weighs more the fewer entries have it."""
    units, offsets = entries.units
    starts = _count_postings(units)
    word_weight = CHARACTER_WEIGHT if by_character else WORD_WEIGHT
    weights, sizes = _weigh(units, offsets, starts, word_weight)
    postings = _fill_postings(units, offsets, starts, sizes.argsort(kind="stable"))
    members = np.lexsort((-notes, notes > 0, codes))
    member_starts = np.concatenate([[0], np.bincount(codes).cumsum()]).astype(np.int64)
    described = entries.wholes, codes, labels, notes
    inverted = postings, starts, weights
    return Index(units, offsets, sizes, *described, *inverted, members, member_starts, families)


@kernel
def _count_postings(units: np.ndarray) -> np.ndarray:
    starts = np.zeros(UNITS + 1, np.int32)
    for unit in units:
        starts[unit + 1] += 1
    for unit in range(UNITS):
        starts[unit + 1] += starts[unit]
    return starts


@kernel
def _weigh(
    units: np.ndarray, offsets: np.ndarray, starts: np.ndarray, word_weight: float
) -> tuple[np.ndarray, np.ndarray]:
    # The added entries keep a short list from making every unit look common.
    entries = len(offsets) + 20
    weights, sizes = np.empty(UNITS, np.float32), np.zeros(len(offsets) - 1, np.float32)
    unknown = np.log(entries) * _UNKNOWN_RARITY
    for unit in range(UNITS):
        holders = starts[unit + 1] - starts[unit]
        rarity = np.log(entries / holders) if holders else unknown
        weights[unit] = rarity * (1.0 if unit & 1 else word_weight)
    for entry in range(len(sizes)):
        for unit in units[offsets[entry] : offsets[entry + 1]]:
            sizes[entry] += weights[unit]
    return weights, sizes


@kernel
def _fill_postings(
    units: np.ndarray, offsets: np.ndarray, starts: np.ndarray, order: np.ndarray
) -> np.ndarray:
    postings, ends = np.empty(len(units), np.int32), starts.copy()
    for entry in order:
        for unit in units[offsets[entry] : offsets[entry + 1]]:
            postings[ends[unit]] = entry
            ends[unit] += 1
    return postings


@subkernel
def search(
    index: Index, query: np.ndarray, label: int, shared: np.ndarray, best: np.ndarray
) -> None:
    """Fill ``best``, of ``(2, most)``, with likely terms and likely wordings, and the rest with -1.

    ``shared`` is a zero for each entry, and is left so.
    """
    touched, count, room = np.empty(2 * _MOST_POSTINGS, np.int32), 0, _MOST_POSTINGS
    lengths, size = np.empty(len(query), np.int64), 0.0
    for at, unit in enumerate(query):
        lengths[at] = index.starts[unit + 1] - index.starts[unit]
    for _ in range(len(query)):
        rarest = 0
        for at in range(len(query)):
            rarest = at if lengths[at] < lengths[rarest] else rarest
        unit, length = query[rarest], min(lengths[rarest], _MOST_POSTINGS)
        lengths[rarest], weight = 1 << 40, index.weights[unit]
        size += weight
        for entry in index.postings[index.starts[unit] : index.starts[unit] + length]:
            touched[count] = entry
            count += shared[entry] == 0
            shared[entry] += weight
        room -= length
        if room <= 0:
            break
    if not count:  # With nothing in common, any entry that the label allows is as good as another.
        for entry in range(len(shared)):
            if index.labels[entry] in (-1, label):
                touched[0], shared[entry], count = entry, 1e-6, 1
                break
    scores = np.zeros(best.shape, np.float32)
    best[:] = -1
    for entry in touched[:count]:
        score, shared[entry] = shared[entry] / (size + index.sizes[entry] + 1e-9), 0
        kind, at = int(index.notes[entry] > 0), best.shape[1] - 1
        if score > scores[kind, at] and index.labels[entry] in (-1, label):
            while at and scores[kind, at - 1] < score:
                scores[kind, at], best[kind, at] = scores[kind, at - 1], best[kind, at - 1]
                at -= 1
            scores[kind, at], best[kind, at] = score, entry


@subkernel
def overlap(index: Index, query: np.ndarray, entry: int) -> float:
    """The weight of the units that both have."""
    at, other, end, total = 0, index.offsets[entry], index.offsets[entry + 1], 0.0
    while at < len(query) and other < end:
        unit, theirs = query[at], index.units[other]
        if unit == theirs:
            total += index.weights[unit]
        at, other = at + (unit <= theirs), other + (theirs <= unit)
    return total


@subkernel
def similarity(shared: float, mention_size: float, entry_size: float) -> float:
    """From 0 to 1."""
    return 2 * shared / (mention_size + entry_size + 1e-9)
