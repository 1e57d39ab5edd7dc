"""Embeddings of hashed features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from ..text.features import BUCKETS, layout_buckets, parse_features
from ..text.featurizers import FeatureRows, drop_missing, renumber
from ..text.rules import TextRules
from ..text.tokens import Tokens
from .embedder import Embedder, TokenBatches
from .vectors import Vectors

_FIRST_SIZE = 0.05  # The standard deviation of a new row.


class HashEmbed(Embedder):
    """The normalised sum of a token's feature embeddings, and of its pretrained vector if any.

    Features are hashed into a million buckets. Only the commonest buckets of the training notes
    get a row, and the rest add nothing. So an unseen word rarely borrows another's row, and what
    occurs once in the notes leaves no row of its own.
    """

    buckets: torch.Tensor  # The bucket of each row in use.
    ones: torch.Tensor
    zeros: torch.Tensor

    def __init__(
        self,
        *,
        width: int,
        character_features: Sequence[str],
        word_features: Sequence[str],
        max_rows: int,
        feature_dropout: float,
        row_width: int | None,
        members: int,
        rules: TextRules,
    ) -> None:
        super().__init__()
        self.width, self.max_rows, self.feature_dropout = width, max_rows, feature_dropout
        self.features = parse_features(character_features if rules.by_character else word_features)
        self.rules = rules
        self.table = nn.Parameter(torch.empty(0, row_width or members * width))
        # Short rows keep the table small under a wide encoder, and an ensemble shares them.
        self.widen = nn.Linear(row_width, members * width, bias=False) if row_width else None
        # How many rows had been learnt before the last ``fit``.
        self.learnt_rows = 0
        self.register_buffer("buckets", torch.empty(0, dtype=torch.int32))
        # torch's layer norm is twice as fast with a gain and a shift as without.
        self.register_buffer("ones", torch.ones(width), persistent=False)
        self.register_buffer("zeros", torch.zeros(width), persistent=False)
        self.vectors = Vectors(width=members * width, rules=rules)
        self._index_rows()
        self._sightings: np.ndarray | None = None

    def fit(self, batches: TokenBatches) -> None:
        # A model that is already full still gets room for a new corpus.
        room = max(self.max_rows - len(self.table), self.max_rows // 4)
        self.learnt_rows = len(self.table)
        counts = self.find_rows.count_buckets(batches())
        # Training lays the notes out in other ways too, and needs rows to learn those in.
        counts[layout_buckets(self.features, self.rules)] = counts.max() + 2
        self._assign_rows(counts, room)
        self._lengthen_table(len(self.buckets))

    def fit_while_training(self) -> None:
        """Set ``max_rows`` aside. Each goes to the next feature that turns up a second time."""
        self._lengthen_table(self.max_rows)
        self._sightings = np.zeros(BUCKETS, np.int64)

    def featurize(self, tokens: Tokens) -> tuple[np.ndarray | None, ...]:
        if self.training and self._sightings is not None and len(self.buckets) < len(self.table):
            self._sightings += self.find_rows.count_buckets([tokens])
            self._assign_rows(self._sightings, len(self.table) - len(self.buckets))
        rows, offsets = self.find_rows(tokens)
        distinct = None
        if self.training:
            rows[torch.rand(len(rows), device="cpu").numpy() < self.feature_dropout] = -1
            rows, offsets = drop_missing(rows, offsets)
            distinct, rows = renumber(rows, len(self.table))
        words = self.vectors.find_rows(tokens) if len(self.vectors.keys) else None
        return rows, offsets, distinct, words

    def forward(
        self,
        rows: torch.Tensor,
        offsets: torch.Tensor,
        distinct: torch.Tensor | None,
        words: torch.Tensor | None,
    ) -> torch.Tensor:
        """Token ``i`` sums the table's ``rows[offsets[i]:offsets[i + 1]]``.

        In training they count within the batch's ``distinct`` rows, which keeps the gradient small
        and sparse. ``words`` is the argument of ``Vectors``.
        """
        table = self.table if distinct is None else F.embedding(distinct, self.table, sparse=True)
        x = F.embedding_bag(rows, table, offsets, mode="sum", include_last_offset=True)
        if self.widen is not None:
            x = self.widen(x)
        if words is not None:
            x = x + self.vectors(words, dropout=self.feature_dropout * self.training)
        x = x.view(x.shape[0], -1, self.width)
        return F.layer_norm(x, (self.width,), self.ones, self.zeros, eps=1e-3)

    def _assign_rows(self, counts: np.ndarray, most: int) -> None:
        repeated = np.flatnonzero((counts > 1) & (self.find_rows.row_of_bucket < 0))
        commonest = repeated[np.argsort(-counts[repeated], kind="stable")[:most]]
        self.buckets = torch.cat([self.buckets, self.tensor(commonest).int()])
        self._index_rows()

    def _lengthen_table(self, length: int) -> None:
        rows = self.table.new_empty(length - len(self.table), self.table.shape[1])
        self.table = nn.Parameter(torch.cat([self.table.detach(), rows.normal_(std=_FIRST_SIZE)]))

    def _index_rows(self) -> None:
        self.find_rows = FeatureRows(self.features, self.buckets.cpu().numpy())

    def _load_from_state_dict(self, *arguments: Any) -> None:
        super()._load_from_state_dict(*arguments)
        self.learnt_rows = len(self.table)
        self._index_rows()
