"""Embeddings of hashed features."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from ..core.jit import kernel
from ..text.features import BUCKETS, hash_features, parse_features
from ..text.tokens import Tokens
from .embedder import Embedder
from .vectors import Vectors


class HashEmbed(Embedder):
    """The normalised sum of a token's feature embeddings, and of its pretrained vector if any.

    Features are hashed into a million buckets. Only the commonest buckets of the training notes
    get a row, and the rest add nothing. So an unseen word rarely borrows another's row, and what
    occurs once in the notes leaves no row of its own.
    """

    buckets: torch.Tensor

    def __init__(
        self,
        *,
        width: int,
        character_features: Sequence[str],
        word_features: Sequence[str],
        max_rows: int,
        feature_dropout: float,
        members: int,
        by_character: bool,
    ) -> None:
        super().__init__()
        self.width, self.max_rows, self.feature_dropout = width, max_rows, feature_dropout
        self.features = parse_features(character_features if by_character else word_features)
        self.table = nn.Parameter(torch.empty(0, members * width))
        self.register_buffer("buckets", torch.empty(0, dtype=torch.int32))
        self.vectors = Vectors(width=members * width, by_character=by_character)
        self._index_rows()

    def fit(self, batches: Callable[[], Iterable[Tokens]]) -> None:
        counts = np.zeros(BUCKETS, np.int64)
        for tokens in batches():
            np.add.at(counts, hash_features(tokens, self.features)[0], 1)
        counts[self.row_of_bucket >= 0] = 0
        # A model that is already full still gets room for a new corpus.
        room = max(self.max_rows - len(self.table), self.max_rows // 4)
        commonest = np.argsort(-counts, kind="stable")[:room]
        added = self.tensor(commonest[counts[commonest] > 1]).int()
        rows = self.table.new_empty(len(added), self.table.shape[1]).normal_(std=0.05)
        self.buckets = torch.cat([self.buckets, added])
        self.table = nn.Parameter(torch.cat([self.table.detach(), rows]))
        self._index_rows()

    def forward(self, tokens: Tokens, context: torch.Tensor | None) -> torch.Tensor:
        buckets, offsets = hash_features(tokens, self.features)
        rows: np.ndarray = self.row_of_bucket.take(buckets)
        if self.training:
            rows[torch.rand(len(rows), device="cpu").numpy() < self.feature_dropout] = -1
        rows, offsets = _drop_missing(rows, offsets)
        table: torch.Tensor = self.table
        if self.training:
            # Taking the distinct rows first gives a small, sparse gradient.
            distinct, rows = np.unique(rows, return_inverse=True)
            table = F.embedding(self.tensor(distinct), table, sparse=True)
        x = F.embedding_bag(self.tensor(rows), table, self.tensor(offsets[:-1]), mode="sum")
        if len(self.vectors.keys):
            x = x + self.vectors(tokens, dropout=self.feature_dropout * self.training)
        return F.layer_norm(x.unflatten(1, (-1, self.width)), (self.width,), eps=1e-3)

    def _index_rows(self) -> None:
        self.row_of_bucket = np.full(BUCKETS, -1, np.int32)
        self.row_of_bucket[self.buckets.cpu().numpy()] = np.arange(len(self.buckets))

    def _load_from_state_dict(self, *arguments: Any) -> None:
        super()._load_from_state_dict(*arguments)
        self._index_rows()


@kernel
def _drop_missing(rows: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kept, kept_offsets = np.empty(len(rows), np.int64), np.zeros_like(offsets)
    count = 0
    for t in range(len(offsets) - 1):
        for i in range(offsets[t], offsets[t + 1]):
            kept[count] = rows[i]
            count += rows[i] >= 0
        kept_offsets[t + 1] = count
    return kept[:count], kept_offsets
