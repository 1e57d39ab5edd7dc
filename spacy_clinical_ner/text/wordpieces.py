"""Our tokens as a transformer's wordpieces."""

from itertools import chain
from typing import Any

import numpy as np

from .tokens import NEWLINE, Tokens

MOST_PIECES = 16  # A token that makes more is a code or noise, and its start is enough.


def split_wordpieces(tokens: Tokens, tokenizer: Any, unknown: int) -> tuple[np.ndarray, np.ndarray]:
    """All the pieces' ids, and how many each token has: at least one.

    Tokens are split one by one, so no two share a piece, not even the characters of "CT123".
    """
    # Byte-level vocabularies spell a word differently after a space.
    spaced = tokens.kinds[tokens.starts - 1] <= NEWLINE
    offsets = zip(spaced.tolist(), tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
    words = [" " * space + tokens.text[start:end] for space, start, end in offsets]

    def split(word: str) -> list[int]:
        # Some vocabularies, bert-base-chinese's among them, have no capitals.
        for spelling in (word, word.lower()):
            ids = tokenizer.encode(spelling, add_special_tokens=False).ids[:MOST_PIECES]
            if ids and unknown not in ids:
                break
        return ids or [unknown]

    known = {word: split(word) for word in set(words)}
    pieces = [known[word] for word in words]
    return np.array([*chain.from_iterable(pieces)]), np.array([*map(len, pieces)])
