"""Pretrained word vectors, kept inside the model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from ..text.features import hash_spans
from ..text.featurizers import LONGEST_CHINESE_WORD, WordRows
from ..text.rules import TextRules
from ..text.tokens import tokenize
from .embedder import Embedder

MAX_VECTORS = 200_000
MAX_DIMENSIONS = 128


class Vectors(Embedder):
    """A learned projection of fixed vectors, to ``(tokens, width)``. Words are kept as hashes."""

    keys: torch.Tensor
    rows: torch.Tensor
    table: torch.Tensor

    def __init__(self, *, width: int, rules: TextRules) -> None:
        super().__init__()
        self.rules = rules
        self.register_buffer("keys", torch.empty(0, dtype=torch.int64))
        self.register_buffer("rows", torch.empty(0, dtype=torch.int32))
        self.register_buffer("table", torch.empty(0, 0, dtype=torch.int8))
        self.projection = nn.Parameter(torch.empty(width, 0))
        self._index_words()

    def fill(self, words: Sequence[str], rows: np.ndarray, table: np.ndarray) -> None:
        """Take the vectors ``table[rows]`` of ``words``, which come commonest first."""
        tokens = tokenize(words, self.rules)
        lengths = np.diff(tokens.bounds)
        longest = LONGEST_CHINESE_WORD if self.rules.by_character else 1
        usable = np.flatnonzero((lengths >= 1) & (lengths <= longest) & (rows < MAX_VECTORS))
        starts = tokens.starts[tokens.bounds[usable]]
        ends = tokens.ends[tokens.bounds[usable + 1] - 1]
        hashes = hash_spans(tokens.chars, tokens.kinds, starts, ends)
        keys, commonest = np.unique(hashes, return_index=True)
        if not len(keys):
            return
        needed, rows = np.unique(rows[usable[commonest]], return_inverse=True)
        self.keys, self.rows = self.tensor(keys), self.tensor(rows).int()
        self.table = self.tensor(_compress(table[needed]))
        inputs = (3 if self.rules.by_character else 1) * self.table.shape[1]
        self.projection = nn.Parameter(self.projection.new_zeros(len(self.projection), inputs))
        self._index_words()

    def forward(self, rows: torch.Tensor, *, dropout: float) -> torch.Tensor:
        """rows: ``(tokens, channels)``, as ``find_rows`` gives them."""
        present = rows >= 0
        if dropout:
            present &= torch.rand(rows.shape, device=rows.device) >= dropout
        vectors = self.table[rows].float() * (present / 127).unsqueeze(-1)
        return F.linear(vectors.flatten(1), self.projection)

    def _index_words(self) -> None:
        keys, rows = self.keys.cpu().numpy(), self.rows.cpu().numpy()
        self.find_rows = WordRows(keys, rows, self.rules.by_character)

    def _load_from_state_dict(self, *arguments: Any) -> None:
        super()._load_from_state_dict(*arguments)
        self._index_words()


def _compress(table: np.ndarray) -> np.ndarray:
    """The main components of the vectors' directions, in bytes."""
    table = table / (np.linalg.norm(table, axis=1, keepdims=True) + 1e-9)
    table -= table.mean(axis=0)
    _, axes = np.linalg.eigh(table.T @ table)
    table = table @ axes[:, -MAX_DIMENSIONS:]
    return np.clip(table * (25 / (table.std() + 1e-9)), -127, 127).round().astype(np.int8)
