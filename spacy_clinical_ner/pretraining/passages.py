"""Raw notes as batches of passages in which some tokens are hidden."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..text.batching import batched
from ..text.features import hash_tokens
from ..text.rules import TextRules
from ..text.tokens import Tokens, join_ranges, tokenize

# So much text is held and shuffled at a time. More is read again for each epoch.
CHUNK_CHARACTERS = 20_000_000
PASSAGE_TOKENS = 256
HIDDEN_SHARE = 0.1
VOCABULARY = 8_192
_MASK = "\ufffc"


class Chunk(NamedTuple):
    """Some notes. One more at the end is the mask alone, for hidden tokens to point at."""

    tokens: Tokens
    # How many tokens the chunks before it have.
    offset: int

    @property
    def bounds(self) -> np.ndarray:
        """Those of the real notes."""
        return self.tokens.bounds[:-1]


class Batch(NamedTuple):
    """What the objectives need of some passages."""

    tokens: Tokens
    # Each token's number among all the notes' tokens.
    numbers: np.ndarray
    # The tokens that were hidden and are in the vocabulary, and their places in it.
    hidden: np.ndarray
    answers: np.ndarray


class Passages:
    """``read_texts`` gives the same texts at each call."""

    def __init__(self, read_texts: Callable[[], Iterable[str]], rules: TextRules) -> None:
        self.read_texts, self.rules = read_texts, rules
        self._only_chunk: Chunk | None = None
        self.tokens, counts = 0, Counter[int]()
        for chunk in self.chunks():
            self.tokens += int(chunk.bounds[-1])
            hashes, times = np.unique(hash_tokens(chunk.tokens)[:-1], return_counts=True)
            counts.update(dict(zip(hashes.tolist(), times.tolist(), strict=True)))
            counts = Counter(dict(counts.most_common(100 * VOCABULARY)))
            self._only_chunk = None if chunk.offset else chunk
        # The hashes of the commonest tokens, sorted.
        self.vocabulary = np.sort([token for token, _ in counts.most_common(VOCABULARY)])

    def chunks(self) -> Iterator[Chunk]:
        """All the notes, in their order."""
        if self._only_chunk:
            yield self._only_chunk
            return
        offset = 0
        for texts in batched(self.read_texts(), size=CHUNK_CHARACTERS):
            yield (chunk := Chunk(tokenize([*texts, _MASK], self.rules), offset))
            offset += int(chunk.bounds[-1])

    def in_order(self, size: int) -> Iterator[Tokens]:
        """All the tokens once, about ``size`` at a time, with none hidden."""
        for chunk in self.chunks():
            for firsts, lasts in group_passages(_cut(chunk.bounds, size, 0), size):
                yield chunk.tokens.select(firsts, lasts)

    def epoch(self, size: int, seed: list[int], *, skip: int = 0) -> Iterator[Batch]:
        """Shuffled batches of about ``size`` tokens, from after the first ``skip`` tokens."""
        for chunk in self.chunks():
            rng = np.random.default_rng([*seed, chunk.offset])
            passages = _cut(chunk.bounds, PASSAGE_TOKENS, int(rng.integers(PASSAGE_TOKENS)))
            for firsts, lasts in group_passages(rng.permutation(passages), size):
                if skip > 0:
                    skip -= (lasts - firsts).sum()
                else:
                    yield self._hide(
                        chunk, firsts, lasts, np.random.default_rng([*seed, *firsts[:1]])
                    )

    def _hide(
        self, chunk: Chunk, firsts: np.ndarray, lasts: np.ndarray, rng: np.random.Generator
    ) -> Batch:
        """Tokens are hidden before their features are taken, or n-grams would give them away."""
        tokens = chunk.tokens.select(firsts, lasts)
        # A Chinese word has about two characters, and half of one is easily guessed.
        run = 2 if self.rules.by_character else 1
        runs = rng.random(len(tokens) // run + 1) < HIDDEN_SHARE
        hidden = np.flatnonzero(runs.repeat(run)[: len(tokens)])
        hashes = hash_tokens(tokens)[hidden]
        answers = self.vocabulary.searchsorted(hashes).clip(max=len(self.vocabulary) - 1)
        known = self.vocabulary[answers] == hashes
        tokens.starts[hidden], tokens.ends[hidden] = chunk.tokens.starts[-1], chunk.tokens.ends[-1]
        numbers = chunk.offset + join_ranges(firsts, lasts)[0]
        return Batch(tokens, numbers, hidden[known], answers[known])


def group_passages(passages: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """From rows of ``(first, last)`` to ``(firsts, lasts)`` of about ``size`` tokens."""
    for rows in batched(passages.tolist(), size=size, length=lambda row: row[1] - row[0]):
        yield np.array(rows).T.copy()


def _cut(bounds: np.ndarray, length: int, phase: int) -> np.ndarray:
    """Rows of ``(first, last)``: the notes, cut again every ``length`` tokens."""
    cuts = np.union1d(bounds, np.arange(phase, bounds[-1], length))
    return np.stack([cuts[:-1], cuts[1:]], axis=1)
