"""Hashed features of a candidate: how its entries differ from the mention, and its code's parts.

From these the ranker learns that "tumor" may stand for "neoplasia", that "left" changes nothing,
and that "metastatic" goes with a code that ends in 6. Saved models depend on these hashes.
"""

import re
import zlib

import numpy as np

from ..core.jit import kernel, subkernel
from ..layers.bag import Bags
from ..text.features import BUCKETS, mix
from .candidates import MENTION, TERM, WORDING
from .index import Index

# Of more words than this, the first are paired.
_MOST_WORDS, _MOST_DIFFERENT = 16, 8
PARTS = 4


def sections(code: str) -> list[str]:
    """What stands between a code's marks: ``8500/31`` has 8500 and 31."""
    return re.split(r"[\W_]+", code)


def hash_parts(code: str) -> list[int]:
    """The first section, and of later ones the first characters, or that there are none."""
    head, *rest = sections(code)
    second, third = [*rest, "", ""][:2]
    names = head, second[:1], second[1:2], third[:1]
    return [
        zlib.crc32(f"{n} {name}".encode()) * (n == 0 or bool(rest)) for n, name in enumerate(names)
    ]


def hash_differences(index: Index, mentions: Bags, rows: np.ndarray, parts: np.ndarray) -> Bags:
    """A bag for each of the candidates' ``rows``. ``parts`` has those of each row's code."""
    return Bags(*_hash(index.units, index.offsets, *mentions, rows, parts))


@kernel
def _hash(
    units: np.ndarray,
    offsets: np.ndarray,
    mention_units: np.ndarray,
    mention_offsets: np.ndarray,
    rows: np.ndarray,
    parts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    most = (_MOST_WORDS + 1) * PARTS + 2 * (_MOST_DIFFERENT + 1) ** 2
    buckets, ends = np.empty(most * len(rows), np.int32), np.zeros(len(rows) + 1, np.int64)
    words, theirs = np.empty(_MOST_WORDS + 1, np.int64), np.empty(_MOST_WORDS + 1, np.int64)
    count = length = 0
    for number, row in enumerate(rows):
        mention = row[MENTION]
        if number == 0 or mention != rows[number - 1, MENTION]:
            own = mention_units[mention_offsets[mention] : mention_offsets[mention + 1]]
            length = _words(own, words)
        for part in parts[number]:
            for word in words[: length if part else 0]:
                buckets[count], count = _bucket(part, word, 0), count + 1
        for kind in (TERM, WORDING):
            entry = row[kind]
            if entry >= 0:
                other = _words(units[offsets[entry] : offsets[entry + 1]], theirs)
                count = _pair(words[:length], theirs[:other], kind, buckets, count)
        ends[number + 1] = count
    return buckets[:count], ends


@subkernel
def _bucket(first: int, second: int, third: int) -> int:
    return (mix(mix(first, second), third) >> 32) & (BUCKETS - 1)


@subkernel
def _words(units: np.ndarray, words: np.ndarray) -> int:
    """Write -1, which pairs with everything, and then the words among the units."""
    words[0], count = -1, 1
    for unit in units:
        if not unit & 1 and count < len(words):
            words[count], count = unit, count + 1
    return count


@subkernel
def _pair(words: np.ndarray, theirs: np.ndarray, kind: int, buckets: np.ndarray, count: int) -> int:
    """Each word that only the mention has, with each that only the entry has."""
    only_theirs, lacking = np.empty(_MOST_DIFFERENT + 1, np.int64), 0
    for word in theirs:
        if lacking <= _MOST_DIFFERENT and (word < 0 or word not in words):
            only_theirs[lacking], lacking = word, lacking + 1
    extra = 0
    for word in words:
        if extra <= _MOST_DIFFERENT and (word < 0 or word not in theirs):
            extra += 1
            for other in only_theirs[:lacking]:
                buckets[count], count = _bucket(kind, word, other), count + 1
    return count
