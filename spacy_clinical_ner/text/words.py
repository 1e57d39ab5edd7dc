"""A text as the words and spaces of a spaCy Doc."""

import numpy as np

from ..core.jit import kernel
from .rules import TextRules
from .tokens import tokenize


def split_words(text: str, *, by_character: bool) -> tuple[list[str], list[bool]]:
    """The arguments of ``Doc``: each word, and whether one space follows it."""
    # No model's rules cut finer than the plainest, so every entity lies on these words.
    tokens = tokenize([text], TextRules(by_character))
    points = tokens.points[:-1]
    starts, ends, spaces = _add_whitespace(points, tokens.starts, tokens.ends)
    if len(starts) == len(text):
        return list(text), spaces.tolist()
    offsets = zip(starts.tolist(), ends.tolist(), strict=True)
    return [text[start:end] for start, end in offsets], spaces.tolist()


@kernel
def _add_whitespace(
    points: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One space after a token is that token's flag. Any other whitespace is a token."""
    most = 2 * len(starts) + 1
    word_starts, word_ends = np.empty(most, np.int64), np.empty(most, np.int64)
    spaces = np.zeros(most, np.bool_)
    count = position = 0
    for i in range(len(starts) + 1):
        start = starts[i] if i < len(starts) else len(points)
        if position < start:
            word_starts[count], word_ends[count] = position, start
            count += 1
        if i < len(starts):
            word_starts[count], word_ends[count] = start, ends[i]
            spaces[count] = ends[i] < len(points) and points[ends[i]] == 32
            position = ends[i] + spaces[count]
            count += 1
    return word_starts[:count], word_ends[:count], spaces[:count]
