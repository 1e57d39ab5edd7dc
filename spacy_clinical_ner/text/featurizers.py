"""From tokens to the arrays that our embedders take."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..core.jit import kernel
from .characters import ACCENT
from .features import BUCKETS, hash_features, hash_spans, hash_tokens
from .rules import TextRules
from .tokens import Tokens, join_ranges
from .windows import cut_windows
from .wordpieces import split_wordpieces

ALPHABET = 2048  # Characters beyond it share ids.
LONGEST_SPELLING = 24  # Of a longer word, the start is spelt.
LONGEST_CHINESE_WORD = 4  # In characters.


class FeatureRows:
    """Finds the table rows of each token's hashed features. ``buckets`` has each row's bucket."""

    def __init__(self, features: np.ndarray, buckets: np.ndarray) -> None:
        self.features = features
        self.row_of_bucket = np.full(BUCKETS, -1, np.int32)
        self.row_of_bucket[buckets] = np.arange(len(buckets))

    def __call__(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """All the rows, and ``offsets``: token ``i`` has ``offsets[i]:offsets[i + 1]`` of them."""
        buckets, offsets = hash_features(tokens, self.features)
        return drop_missing(self.row_of_bucket.take(buckets), offsets)

    def count_buckets(self, batches: Iterable[Tokens]) -> np.ndarray:
        """How often each bucket occurs."""
        counts = np.zeros(BUCKETS, np.int64)
        for tokens in batches:
            np.add.at(counts, hash_features(tokens, self.features)[0], 1)
        return counts


@kernel
def drop_missing(rows: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same without the rows that are -1."""
    kept, kept_offsets = np.empty(len(rows), np.int32), np.empty(len(offsets), np.int32)
    count = kept_offsets[0] = 0
    for t in range(len(offsets) - 1):
        for i in range(offsets[t], offsets[t + 1]):
            kept[count] = rows[i]
            count += rows[i] >= 0
        kept_offsets[t + 1] = count
    return kept[:count], kept_offsets


@kernel
def renumber(rows: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, which are all below ``limit``, and each row's place among them."""
    places, distinct = np.full(limit, -1, np.int32), np.empty(len(rows), np.int64)
    renumbered, count = np.empty_like(rows), 0
    for i, row in enumerate(rows):
        if places[row] < 0:
            places[row], distinct[count] = count, row
            count += 1
        renumbered[i] = places[row]
    return distinct[:count], renumbered


class WordRows(NamedTuple):
    """Finds the rows of pretrained vectors. ``keys`` are the words' hashes, sorted."""

    keys: np.ndarray
    rows: np.ndarray
    by_character: bool

    def __call__(self, tokens: Tokens) -> np.ndarray:
        """``(tokens, channels)``, with -1 where there is no vector.

        The first channel is the token's own. Where tokens are characters, two more are the longest
        word that starts at it and the longest that ends at it, so no segmenter is needed.
        """
        own = self._find(tokens, tokens.starts, tokens.ends)
        if not self.by_character:
            return own[:, None]
        starting, ending = np.full((2, len(tokens)), -1)
        note = np.repeat(np.arange(len(tokens.bounds) - 1), np.diff(tokens.bounds))
        for extra in range(1, LONGEST_CHINESE_WORD):
            rows = self._find(tokens, tokens.starts[:-extra], tokens.ends[extra:])
            found = (rows >= 0) & (note[:-extra] == note[extra:])
            starting[:-extra][found] = ending[extra:][found] = rows[found]
        return np.stack([own, starting, ending], axis=1)

    def _find(self, tokens: Tokens, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        hashes = hash_spans(tokens.chars, tokens.kinds, starts, ends)
        places = self.keys.searchsorted(hashes).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == hashes, self.rows[places], -1)


def spell_words(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct word's characters as ids, padded with 0, and each token's word."""
    _, examples, words = np.unique(hash_tokens(tokens), return_index=True, return_inverse=True)
    return _spell(tokens.chars, tokens.kinds, tokens.starts[examples], tokens.ends[examples]), words


@kernel
def _spell(
    chars: np.ndarray, kinds: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Words that hash alike must be spelt alike, so accents are left out."""
    ids = np.zeros((len(starts), min((ends - starts).max(), LONGEST_SPELLING)), np.int64)
    for word in range(len(starts)):
        count = 0
        for position in range(starts[word], ends[word]):
            if kinds[position] != ACCENT and count < LONGEST_SPELLING:
                ids[word, count] = 1 + chars[position] % (ALPHABET - 1)
                count += 1
    return ids


class WordpieceWindows(NamedTuple):
    """Lays tokens out for a transformer, in overlapping windows of at most ``size`` wordpieces."""

    tokenizer: Any
    # The ids of the pieces that open a window, close it and stand for what is unknown.
    opening: int
    closing: int
    unknown: int
    size: int
    # So many at each side are only context.
    margin: int
    rules: TextRules

    def __call__(self, tokens: Tokens, *, pad_apart: bool) -> tuple[list[tuple], np.ndarray]:
        """Blocks of ``(ids, mask, cells, owners)``, and how many pieces each token has.

        ``ids`` and ``mask`` are ``(windows, length)``. The vector at each of ``cells`` belongs to
        the token at the same place in ``owners``. In bfloat16 even masked padding moves a result,
        so ``pad_apart`` pads each window by its own length, whatever else is in the batch.
        """
        pieces = split_wordpieces(tokens, self.rules, self.tokenizer, self.unknown)
        windows = cut_windows(pieces.firsts.searchsorted(tokens.bounds), self.size, self.margin)
        lengths = np.minimum(-(-(windows[1] - windows[0]) // 32) * 32, self.size)
        if not pad_apart:
            lengths[:] = (windows[1] - windows[0]).max()
        blocks = []
        for length in np.unique(lengths):
            first, last, keep_first, keep_last = windows[:, lengths == length, None]
            grid = first + np.arange(-1, length + 1)
            ids = np.where(grid < last, pieces.ids.take(grid, mode="clip"), self.closing)
            ids[:, 0] = self.opening
            cells = np.flatnonzero((keep_first <= grid) & (grid < keep_last))
            kept = grid.ravel()[cells]
            owners, bounds = join_ranges(pieces.firsts[kept], pieces.lasts[kept])
            blocks.append(
                (ids, (grid <= last).astype(np.int64), cells.repeat(np.diff(bounds)), owners)
            )
        return blocks, np.bincount(np.concatenate([owners for *_, owners in blocks]))
