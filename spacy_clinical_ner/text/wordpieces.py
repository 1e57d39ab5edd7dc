"""Our tokens as a transformer's wordpieces."""

from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from .characters import HAN, NEWLINE
from .rules import TextRules
from .tokens import Tokens

MOST_PIECES = 16  # A token that makes more is a code or noise, and its start is enough.


class Wordpieces(NamedTuple):
    """A piece may hold several tokens, such as the characters of a Chinese word."""

    ids: np.ndarray  # (pieces,)
    # (pieces,) each: a piece holds the tokens first:last. Every token is in at least one piece.
    firsts: np.ndarray
    lasts: np.ndarray


def split_wordpieces(tokens: Tokens, rules: TextRules, tokenizer: Any, unknown: int) -> Wordpieces:
    """Cut each word once with a Hugging Face ``tokenizer``, whose unknown piece is ``unknown``.

    A word is the text between two spaces, or by the oldest rules a single token.
    """
    # Only the stretch that these tokens lie in: they may be a few of a very long note's.
    stretch = slice(tokens.starts.min(), tokens.ends.max())
    points = tokens.points[stretch]
    if rules.simplify:
        points = np.where(tokens.kinds[stretch] == HAN, tokens.chars[stretch], points)
    text = points.tobytes().decode("utf-32-le")
    # Byte-level vocabularies spell a word differently after a space.
    spaced = tokens.kinds[tokens.starts - 1] <= NEWLINE
    opens_word = spaced.copy() if rules.whole_words else np.ones(len(tokens), bool)
    opens_word[tokens.bounds[tokens.bounds < len(tokens)]] = True
    cuts = [*np.flatnonzero(opens_word).tolist(), len(tokens)]
    starts, ends = (tokens.starts - stretch.start).tolist(), (tokens.ends - stretch.start).tolist()
    spaces = spaced.tolist()
    known: dict[str, list[tuple[int, int, int]]] = {}
    words = []
    for first, last in pairwise(cuts):
        origin = starts[first] - spaces[first]
        word = " " * spaces[first] + text[starts[first] : ends[last - 1]]
        if word not in known:
            token_ends = [end - origin for end in ends[first:last]]
            known[word] = _split_word(word, token_ends, tokenizer, unknown)
        words.append(known[word])
    ids, firsts, lasts = np.array([*chain.from_iterable(words)]).T
    word_starts = np.repeat(cuts[:-1], [len(word) for word in words])
    return Wordpieces(ids, firsts + word_starts, lasts + word_starts)


def _split_word(
    word: str, token_ends: list[int], tokenizer: Any, unknown: int
) -> list[tuple[int, int, int]]:
    """Each piece's id, and the range of the word's tokens that it holds."""
    last_token = len(token_ends) - 1
    # Some vocabularies, bert-base-chinese's among them, have no capitals.
    for spelling in (word, word.lower()):
        encoding = tokenizer.encode(spelling, add_special_tokens=False)
        pieces, counts = [], Counter[int]()
        for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            first = min(bisect_right(token_ends, start), last_token)
            last = max(first, min(bisect_left(token_ends, end), last_token)) + 1
            counts[first] += 1
            if counts[first] <= MOST_PIECES or last > first + 1:
                pieces.append((piece, first, last))
        if pieces and all(piece != unknown for piece, _, _ in pieces):
            break
    # A tokenizer drops some characters, and their tokens need a vector too.
    held = {token for _, first, last in pieces for token in range(first, last)}
    pieces += [(unknown, token, token + 1) for token in range(len(token_ends)) if token not in held]
    return sorted(pieces, key=lambda piece: piece[1])
