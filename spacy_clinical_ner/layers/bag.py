"""Sums of embeddings, for things that are described by a bag of hashed features."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from ..text.features import BUCKETS
from ..text.featurizers import drop_missing, renumber
from ..text.tokens import join_ranges


class Bags(NamedTuple):
    """Thing ``i`` has the features ``buckets[offsets[i]:offsets[i + 1]]``."""

    buckets: np.ndarray
    offsets: np.ndarray

    def select(self, chosen: np.ndarray) -> Bags:
        """Those of some things."""
        places, offsets = join_ranges(self.offsets[chosen], self.offsets[chosen + 1])
        return Bags(self.buckets[places], offsets)


class Bag(nn.Module):
    """A feature that training met only once gets no row, and adds nothing. It runs on the CPU."""

    buckets: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.empty(0, width))
        self.register_buffer("buckets", torch.empty(0, dtype=torch.int32))

    def fit(self, bags: Bags, *, spread: float) -> None:
        """Make random rows, with that standard deviation, for the features of these bags."""
        self.buckets = torch.from_numpy(np.flatnonzero(np.bincount(bags.buckets) > 1)).int()
        self.table = nn.Parameter(spread * torch.randn(len(self.buckets), self.table.shape[1]))
        self._index_rows()

    def forward(self, bags: Bags, dropout: float = 0.0) -> torch.Tensor:
        """``(things, width)``. ``dropout`` is the share of features to leave out."""
        rows, table = self.row_of_bucket.take(bags.buckets), self.table
        if dropout:
            rows[torch.rand(len(rows)).numpy() < dropout] = -1
        rows, offsets = drop_missing(rows, bags.offsets)
        if self.training:  # The gradient then holds only the rows in use.
            distinct, rows = renumber(rows, len(table))
            table = F.embedding(torch.from_numpy(distinct), table, sparse=True)  # type: ignore[assignment]
        ends = torch.from_numpy(offsets)
        sums = F.embedding_bag(
            torch.from_numpy(rows), table, ends, mode="sum", include_last_offset=True
        )
        return sums / (1 - dropout) if dropout else sums

    def _index_rows(self) -> None:
        self.row_of_bucket = np.full(BUCKETS, -1, np.int32)
        self.row_of_bucket[self.buckets.numpy()] = np.arange(len(self.buckets))

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        self.table.data, self.buckets = state[prefix + "table"], state[prefix + "buckets"]
        super()._load_from_state_dict(state, prefix, *rest)
        self._index_rows()
