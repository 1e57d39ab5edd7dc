"""A text as the words and spaces of a spaCy Doc."""

import numpy as np

from ..core.jit import kernel
from .features import mix
from .rules import TextRules
from .scanning import find_tokens
from .tokens import read_characters

# No model's rules cut finer than these, so every entity lies on whole words.
_PLAIN = TextRules(by_character=False)


def find_words(text: str, *, by_character: bool) -> tuple[np.ndarray, ...]:
    """For each word: its start, its end, whether one space follows, and a hash of it as written.

    Any other whitespace is a word.
    """
    points, _, kinds = read_characters(text, _PLAIN)
    return _find_words(points, kinds, by_character)


def split_words(text: str, *, by_character: bool) -> tuple[list[str], list[bool]]:
    """The arguments of ``Doc``: each word, and whether one space follows it."""
    starts, ends, spaces, _ = find_words(text, by_character=by_character)
    offsets = zip(starts.tolist(), ends.tolist(), strict=True)
    return [text[start:end] for start, end in offsets], spaces.tolist()


@kernel
def _find_words(
    points: np.ndarray, kinds: np.ndarray, by_character: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    token_starts, token_ends = find_tokens(kinds, by_character)
    most = 2 * len(token_starts) + 1
    starts, ends = np.empty(most, np.int64), np.empty(most, np.int64)
    spaces = np.empty(most, np.bool_)
    count = position = 0
    for token in range(len(token_starts) + 1):
        start = token_starts[token] if token < len(token_starts) else len(points)
        if position < start:
            starts[count], ends[count], spaces[count] = position, start, False
            count += 1
        if token < len(token_starts):
            end = token_ends[token]
            starts[count], ends[count] = start, end
            spaces[count] = end < len(points) and points[end] == 32
            position = end + spaces[count]
            count += 1
    hashes = np.empty(count, np.int64)
    for word in range(count):
        hashes[word] = 1
        for position in range(starts[word], ends[word]):
            hashes[word] = mix(hashes[word], points[position])
    return starts[:count], ends[:count], spaces[:count], hashes
