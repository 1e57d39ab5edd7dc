"""Hashed features of tokens. Saved models depend on these hashes: never change one."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.jit import kernel, subkernel
from .characters import ACCENT, GAP, HAN, NEWLINE
from .rules import TextRules
from .tokens import Tokens, tokenize

BUCKETS = 2**20
_TOKENS, _PREFIX, _SUFFIX, _INFIXES, _SHAPE, _BRACKETS, _LINES = range(7)
_MAX_INFIXES = 24
_LONG_LINE = 60  # In columns, of which a Chinese character takes two.
_LONGEST_BRACKETS = 40  # In tokens. A bracket that stays open for longer was never closed.


def parse_features(names: Sequence[str]) -> np.ndarray:
    """Rows of ``(kind, a, b)`` for names such as these:

    ``token``; ``tokens[-1,0]``, the token with the one before it; ``prefix3``; ``suffix2``;
    ``infixes4``, every run of four characters; ``shape``, with the whitespace around the token;
    ``brackets``, whether a round bracket is open; ``lines``, what a line break beside the token
    looks like.
    """
    plain = {"token": _TOKENS, "shape": _SHAPE, "brackets": _BRACKETS, "lines": _LINES}
    sized = {"prefix": _PREFIX, "suffix": _SUFFIX, "infixes": _INFIXES}
    rows = []
    for name in names:
        if name in plain:
            rows.append((plain[name], 0, 0))
        elif match := re.fullmatch(r"tokens\[(-?\d),(-?\d)\]", name):
            rows.append((_TOKENS, int(match[1]), int(match[2])))
        elif match := re.fullmatch(r"(prefix|suffix|infixes)([1-9])", name):
            rows.append((sized[match[1]], int(match[2]), 0))
        else:
            raise InputError(
                f"Unknown feature {name!r}. Use token, tokens[A,B], prefixN, suffixN, infixesN, "
                "shape, brackets or lines."
            )
    return np.array(rows, np.int64).reshape(-1, 3)


def hash_features(tokens: Tokens, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All the tokens' buckets, and ``offsets``: token ``i`` has ``offsets[i]:offsets[i + 1]``."""
    arrays = tokens.chars, tokens.kinds, tokens.starts, tokens.ends
    return _hash_features(*arrays, tokens.bounds, hash_tokens(tokens), features)


def layout_buckets(features: np.ndarray, rules: TextRules) -> np.ndarray:
    """The buckets that whitespace can give, which notes in running prose never show."""
    words = (
        "1",
        "12",
        "1234",
        "-",
        "癌",
        *(w[:n] for w in ("aaaaa", "Aaaaa", "AAAAA") for n in range(1, 6)),
    )
    gaps = ("", " ", "\n", "\t")
    texts = [
        f"{'.' * length}{before}{word}{after}."
        for length, before, word, after in product((1, 25, 45, 65), gaps, words, gaps)
    ]
    layout = features[np.isin(features[:, 0], (_SHAPE, _LINES))]
    return np.unique(hash_features(tokenize(texts, rules), layout)[0])


def hash_tokens(tokens: Tokens) -> np.ndarray:
    """A 64-bit hash of each token, blind to case and accents."""
    return hash_spans(tokens.chars, tokens.kinds, tokens.starts, tokens.ends)


@kernel
def hash_spans(
    chars: np.ndarray, kinds: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """A 64-bit hash of each span of characters, blind to case and accents."""
    hashes = np.empty(len(starts), np.int64)
    for i in range(len(starts)):
        hashes[i] = hash_span(chars, kinds, starts[i], ends[i])
    return hashes


@subkernel
def hash_span(chars: np.ndarray, kinds: np.ndarray, start: int, end: int) -> int:
    """The same for one span."""
    state = np.int64(0)
    for position in range(start, end):
        if kinds[position] != ACCENT:
            state = mix(state, chars[position])
    return int(state)


@subkernel
def mix(state: Any, value: Any) -> Any:
    """One step of the hash."""
    # Unsigned, since the compiler may assume that a signed product never overflows.
    wrapped = (np.uint64(state) ^ np.uint64(value)) * np.uint64(0x2545F4914F6CDD1D)
    mixed = np.int64(wrapped + np.uint64(1))
    return mixed ^ (mixed >> 29)


@subkernel
def find_slot(keys: np.ndarray, key: int) -> int:
    """Where a hash is or would go in a table of them. Its size is a power of two, and 0 is free."""
    slot = (key >> 20) & (len(keys) - 1)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@subkernel
def _hash_shape(kinds: np.ndarray, start: int, end: int, length: int) -> int:
    before = kinds[start - 1] if start else NEWLINE
    shape = min(before, NEWLINE + 1) * 4 + min(kinds[end], NEWLINE + 1)
    last = kinds[end - 2] if kinds[end - 1] == ACCENT and end - start > 1 else kinds[end - 1]
    return ((shape * 16 + kinds[start]) * 16 + last) * 16 + min(length, 5)


@subkernel
def _hash_break(kinds: np.ndarray, end: int, start: int) -> int:
    """For the whitespace ``end:start``: 0, unless it is a line break or a gap.

    A short line ends where an item does, and a long one may be wrapped in the middle of an entity.
    """
    if not 0 < start - end < _LONG_LINE or int(kinds[end]) not in (NEWLINE, GAP):
        return 0
    position, columns = end - 1, 0
    while position >= 0 and int(kinds[position]) not in (NEWLINE, GAP) and columns < _LONG_LINE:
        columns += 1 + (kinds[position] == HAN)
        position -= 1
    length = 0 if kinds[end] == GAP else 1 + min(columns, _LONG_LINE) // 20
    return length * 16 + kinds[start]


@kernel
def _hash_features(
    chars: np.ndarray,
    kinds: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
    token_hashes: np.ndarray,
    features: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    most = longest = characters = count = 0
    for t in range(len(starts)):
        longest, characters = max(longest, ends[t] - starts[t]), characters + ends[t] - starts[t]
    for feature in range(len(features)):
        kind = features[feature, 0]
        most += characters if kind == _INFIXES else len(starts) * (1 + (kind == _LINES))
    hashes, offsets = np.empty(most, np.int64), np.empty(len(starts) + 1, np.int64)
    letters, offsets[0] = np.empty(longest, np.int64), 0
    for note in range(len(bounds) - 1):
        bracketed_until = -1
        for t in range(bounds[note], bounds[note + 1]):
            # An accent typed as a character of its own is left out, as it is from "á".
            length = 0
            for position in range(starts[t], ends[t]):
                letters[length] = chars[position]
                length += kinds[position] != ACCENT
            for feature in range(len(features)):
                kind, a, b = features[feature, 0], features[feature, 1], features[feature, 2]
                salt = mix(mix(kind, a), b)
                if kind == _TOKENS:
                    for other in range(t + a, t + b + 1):
                        inside = bounds[note] <= other < bounds[note + 1]
                        salt = mix(salt, token_hashes[other] if inside else 0)
                    hashes[count] = salt
                    count += 1
                elif kind == _SHAPE:
                    hashes[count] = mix(salt, _hash_shape(kinds, starts[t], ends[t], length))
                    count += 1
                elif kind == _BRACKETS:
                    if t <= bracketed_until:
                        hashes[count] = mix(salt, 1)
                        count += 1
                    if letters[0] == 40 or letters[0] == 41:
                        bracketed_until = t + _LONGEST_BRACKETS if letters[0] == 40 else -1
                elif kind == _LINES:
                    for after in range(max(t, bounds[note] + 1), min(t + 2, bounds[note + 1])):
                        line_break = _hash_break(kinds, ends[after - 1], starts[after])
                        if line_break:
                            hashes[count] = mix(mix(salt, after - t), line_break)
                            count += 1
                elif length > a:
                    first = length - a if kind == _SUFFIX else 0
                    last = min(length - a, _MAX_INFIXES) if kind == _INFIXES else first
                    for position in range(first, last + 1):
                        state = salt
                        for letter in range(position, position + a):
                            state = mix(state, letters[letter])
                        hashes[count] = state
                        count += 1
            offsets[t + 1] = count
    for i in range(count):
        hashes[i] = (hashes[i] >> 32) & (BUCKETS - 1)
    return hashes[:count], offsets
