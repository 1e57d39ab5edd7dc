"""Pretrained word vectors, kept inside the model."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from ..text.features import hash_spans
from ..text.tokens import Tokens, tokenize
from .embedder import Embedder

MAX_VECTORS = 200_000
MAX_DIMENSIONS = 128
LONGEST_WORD = 4  # In characters, where tokens are characters.


class Vectors(Embedder):
    """A learned projection of fixed vectors, to ``(tokens, width)``. Words are kept as hashes.

    Where tokens are characters, each also sees the longest word that starts at it and the longest
    that ends at it, so word vectors help without a segmenter.
    """

    keys: torch.Tensor
    rows: torch.Tensor
    table: torch.Tensor

    def __init__(self, *, width: int, by_character: bool) -> None:
        super().__init__()
        self.by_character = by_character
        self.register_buffer("keys", torch.empty(0, dtype=torch.int64))
        self.register_buffer("rows", torch.empty(0, dtype=torch.int32))
        self.register_buffer("table", torch.empty(0, 0, dtype=torch.int8))
        self.projection = nn.Parameter(torch.empty(width, 0))

    def fill(self, words: Sequence[str], rows: np.ndarray, table: np.ndarray) -> None:
        """Take the vectors ``table[rows]`` of ``words``, which come commonest first."""
        tokens = tokenize(words, by_character=self.by_character)
        lengths = np.diff(tokens.bounds)
        longest = LONGEST_WORD if self.by_character else 1
        usable = np.flatnonzero((lengths >= 1) & (lengths <= longest) & (rows < MAX_VECTORS))
        starts, ends = (
            tokens.starts[tokens.bounds[usable]],
            tokens.ends[tokens.bounds[usable + 1] - 1],
        )
        hashes = hash_spans(tokens.chars, tokens.kinds, starts, ends)
        keys, commonest = np.unique(hashes, return_index=True)
        if not len(keys):
            return
        needed, rows = np.unique(rows[usable[commonest]], return_inverse=True)
        self.keys, self.rows = self.tensor(keys), self.tensor(rows).int()
        self.table = self.tensor(_compress(table[needed]))
        inputs = (3 if self.by_character else 1) * self.table.shape[1]
        self.projection = nn.Parameter(self.projection.new_zeros(len(self.projection), inputs))

    def forward(self, tokens: Tokens, *, dropout: float) -> torch.Tensor:
        channels = [self._find(tokens, tokens.starts, tokens.ends)]
        if self.by_character:
            channels += self._longest_words(tokens)
        rows = torch.stack(channels, dim=1)
        present = rows >= 0
        if dropout:
            present &= torch.rand(rows.shape, device=rows.device) >= dropout
        vectors = self.table[rows].float() * (present / 127).unsqueeze(-1)
        return F.linear(vectors.flatten(1), self.projection)

    def _find(self, tokens: Tokens, starts: np.ndarray, ends: np.ndarray) -> torch.Tensor:
        hashes = self.tensor(hash_spans(tokens.chars, tokens.kinds, starts, ends))
        places = torch.searchsorted(self.keys, hashes).clamp_(max=len(self.keys) - 1)
        return torch.where(self.keys[places] == hashes, self.rows[places], -1)

    def _longest_words(self, tokens: Tokens) -> list[torch.Tensor]:
        starting = self.tensor(np.full(len(tokens), -1))
        ending = starting.clone()
        note = self.tensor(np.repeat(np.arange(len(tokens.origins)), np.diff(tokens.bounds)))
        for extra in range(1, LONGEST_WORD):
            rows = self._find(tokens, tokens.starts[:-extra], tokens.ends[extra:])
            found = (rows >= 0) & (note[:-extra] == note[extra:])
            starting[:-extra] = torch.where(found, rows, starting[:-extra])
            ending[extra:] = torch.where(found, rows, ending[extra:])
        return [starting, ending]


def _compress(table: np.ndarray) -> np.ndarray:
    """The main components of the vectors' directions, in bytes."""
    table = table / (np.linalg.norm(table, axis=1, keepdims=True) + 1e-9)
    table -= table.mean(axis=0)
    _, axes = np.linalg.eigh(table.T @ table)
    table = table @ axes[:, -MAX_DIMENSIONS:]
    return np.clip(table * (25 / (table.std() + 1e-9)), -127, 127).round().astype(np.int8)
