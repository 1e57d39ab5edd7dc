"""A wording as a set of hashed units, which hold neither its text nor the order of its words.

The units are its words without their endings, and runs of three letters. In Chinese they are
characters and pairs of characters. Saved models depend on these hashes: never change one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.jit import kernel, subkernel
from ..layers.bag import Bags
from ..text.characters import ACCENT, DIGIT, HAN, MARK
from ..text.features import find_slot, mix
from ..text.rules import TextRules
from ..text.tokens import tokenize

# An even unit is a word, and an odd one a run of letters.
UNITS = 2**21
# Of a longer wording or word, the start is read.
_MOST_UNITS, _LONGEST_WORD = 300, 40
# A shorter word with one letter changed is too often another word.
_SHORTEST_CORRECTED = 6
_S, _VOWELS, _ROMAN = ord("s"), tuple(b"aeiouy"), tuple(b"iv")


class Wordings(NamedTuple):
    """Each wording's sorted units, and a hash of all of it that ignores only case and accents."""

    units: Bags
    wholes: np.ndarray

    def select(self, chosen: np.ndarray) -> Wordings:
        """Some of them."""
        return Wordings(self.units.select(chosen), self.wholes[chosen])

    def join(self, other: Wordings) -> Wordings:
        """These, and then the other's."""
        (units, offsets), (more, later) = self.units, other.units
        bags = Bags(np.concatenate([units, more]), np.append(offsets[:-1], offsets[-1] + later))
        return Wordings(bags, np.concatenate([self.wholes, other.wholes]))


class Spelling(NamedTuple):
    """A hash table from each known word, whole or less one letter, to its place in ``letters``."""

    keys: np.ndarray
    places: np.ndarray
    letters: np.ndarray


NO_SPELLING = Spelling(np.zeros(1, np.int64), np.zeros((1, 2), np.int32), np.zeros(0, np.int32))


def read_wordings(texts: Sequence[str], rules: TextRules, spelling: Spelling) -> Wordings:
    """A word that ``spelling`` lacks counts as a known one that is one slip of the hand away."""
    letters, ends, bounds, wholes = _stems(*_arrays(texts, rules))
    units = _units(letters, ends, bounds, rules.by_character, tuple(spelling))
    return Wordings(Bags(*units), wholes)


def learn_spelling(texts: Sequence[str], rules: TextRules) -> Spelling:
    """The words of these texts."""
    letters, ends, _, _ = _stems(*_arrays(texts, rules))
    hashes = _hash_words(letters, ends)
    distinct = np.unique(hashes, return_index=True)[1]
    size = 2 ** int(2 * (np.diff(ends)[distinct] + 1).sum() + 1).bit_length()
    return Spelling(*_index_words(letters, ends, distinct, size), letters)


def _arrays(texts: Sequence[str], rules: TextRules) -> tuple[np.ndarray, ...]:
    tokens = tokenize(texts, rules)
    return tokens.points, tokens.chars, tokens.kinds, tokens.starts, tokens.ends, tokens.bounds


@kernel
def _stems(
    points: np.ndarray,
    chars: np.ndarray,
    kinds: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Word ``i`` is ``letters[word_ends[i]:word_ends[i + 1]]``. Marks are no words."""
    letters, word_ends = np.empty(len(chars), np.int32), np.zeros(len(starts) + 1, np.int64)
    word_bounds, wholes = np.zeros(len(bounds), np.int64), np.zeros(len(bounds) - 1, np.int64)
    count = words = 0
    for text in range(len(bounds) - 1):
        for token in range(bounds[text], bounds[text + 1]):
            first = count
            for at in range(starts[token], ends[token]):
                if kinds[at] != ACCENT and count - first < _LONGEST_WORD:
                    # Here digits differ: type 1 is not type 2.
                    letters[count] = chars[at] + (points[at] & 15 if kinds[at] == DIGIT else 0)
                    wholes[text], count = mix(wholes[text], letters[count]), count + 1
            if kinds[starts[token]] == MARK:
                count = first
                continue
            if kinds[starts[token]] != HAN:  # Number and gender are in a last s and a last vowel.
                count -= count - first > 3 and letters[count - 1] == _S
                count -= count - first > 3 and letters[count - 1] in _VOWELS
            words += 1
            word_ends[words] = count
        word_bounds[text + 1] = words
    return letters, word_ends[: words + 1], word_bounds, wholes


@subkernel
def _hash_word(letters: np.ndarray, start: int, end: int, skipped: int) -> int:
    state = np.int64(1)
    for at in range(start, end):
        if at != skipped:
            state = mix(state, letters[at])
    return int(state)


@kernel
def _hash_words(letters: np.ndarray, ends: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(ends) - 1, np.int64)
    for word in range(len(hashes)):
        hashes[word] = _hash_word(letters, ends[word], ends[word + 1], -1)
    return hashes


@kernel
def _index_words(
    letters: np.ndarray, ends: np.ndarray, distinct: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    keys, places = np.zeros(size, np.int64), np.zeros((size, 2), np.int32)
    for word in distinct:
        start, end = ends[word], ends[word + 1]
        whole = _hash_word(letters, start, end, -1)
        for skipped in range(start - 1, end if _is_long(letters, start, end) else start):
            key = _hash_word(letters, start, end, skipped)
            slot = find_slot(keys, key)
            if key == whole or not keys[slot]:
                keys[slot], places[slot, 0], places[slot, 1] = key, start, end
    return keys, places


@subkernel
def _is_long(letters: np.ndarray, start: int, end: int) -> bool:
    return end - start >= _SHORTEST_CORRECTED and letters[start] > ord("9")


@subkernel
def _corrected(letters: np.ndarray, start: int, end: int, spelling: Spelling) -> np.ndarray:
    """The first letter is never the slip: "asintomático" is not "sintomático"."""
    for skipped in range(start, end if _is_long(letters, start, end) else start + 1):
        key = _hash_word(letters, start, end, skipped if skipped > start else -1)
        slot = find_slot(spelling.keys, key)
        if spelling.keys[slot]:
            return spelling.letters[spelling.places[slot, 0] : spelling.places[slot, 1]]
    return letters[start:end]


@kernel
def _units(
    letters: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
    by_character: bool,
    spelling: tuple,
) -> tuple[np.ndarray, np.ndarray]:
    units, offsets = np.empty(ends[-1] + 3 * len(ends), np.int32), np.zeros(len(bounds), np.int64)
    count = 0
    for text in range(len(bounds) - 1):
        first, previous, before = count, 0, 0
        for number in range(bounds[text], bounds[text + 1]):
            if count - first > _MOST_UNITS:
                break
            word = _corrected(letters, ends[number], ends[number + 1], Spelling(*spelling))
            whole = _hash_word(word, 0, len(word), -1)
            count = _insert(units, first, count, (whole >> 32) & (UNITS - 2))
            if previous and _is_numeral(word):  # The 2 of "grade 2" is not that of "2 cm".
                count = _insert(units, first, count, (mix(previous, whole) >> 32) & (UNITS - 2))
            previous, before = whole, before * by_character
            for at, letter in enumerate(word):
                if before or not by_character:
                    run = mix(
                        mix(mix(2, before), letter), word[at + 1] if at + 1 < len(word) else 0
                    )
                    count = _insert(units, first, count, (run >> 32) & (UNITS - 1) | 1)
                before = letter
        offsets[text + 1] = count
    return units[:count].copy(), offsets


@subkernel
def _is_numeral(word: np.ndarray) -> bool:
    """A digit, or a Roman numeral up to 8."""
    roman = 0
    for letter in word:
        roman += letter in _ROMAN
    return len(word) > 0 and (roman == len(word) or (len(word) == 1 and word[0] <= ord("9")))


@subkernel
def _insert(units: np.ndarray, first: int, count: int, unit: int) -> int:
    """Into the sorted ``units[first:count]``, unless it is there. Returns the new count."""
    at = count
    while at > first and units[at - 1] > unit:
        at -= 1
    if at > first and units[at - 1] == unit:
        return count
    for later in range(count, at, -1):
        units[later] = units[later - 1]
    units[at] = unit
    return count + 1
