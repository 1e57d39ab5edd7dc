"""The one torch module: embedder, encoder and head."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import nn

from ..crf.scheme import LabelGroup
from ..text.rules import TextRules
from ..text.tokens import Tokens
from .dropout import Dropout
from .embedder import BuildEmbedder, as_tensors
from .encoder import BuildEncoder
from .heads import Head
from .rows import lay_out, over_rows


class Inputs(NamedTuple):
    """A batch as tensors: the embedder's arguments, and the blocks and places of a ``Grid``."""

    features: tuple
    blocks: tuple[torch.Tensor, ...]
    places: torch.Tensor


class Network(nn.Module):
    """``featurize`` takes tokens to tensors, and ``forward`` those to ``(tokens, scores)``.

    With several ``members`` it is an ensemble: each has its own weights and its own loss, and a
    prediction averages their emissions and transitions.
    """

    def __init__(
        self,
        embedder: BuildEmbedder,
        encoder: BuildEncoder,
        *,
        width: int,
        crf: bool,
        members: int,
        window: int,
        rules: TextRules,
        groups: Sequence[LabelGroup],
    ) -> None:
        super().__init__()
        self.width, self.crf, self.window, self.rules = width, crf, window, rules
        self.embedder = embedder(members=members, rules=rules)
        self.dropout = Dropout()
        encoders = [encoder() for _ in range(members)]
        self.encoders: Any = nn.ModuleList(encoders)
        self.gap = encoders[0].gap
        self.heads = self._new_heads(groups)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.heads[0].norm.weight.device

    @property
    def transitions(self) -> list[torch.Tensor]:
        """For each group of labels, the members' mean: ``(layers, tags, tags)``."""
        by_group = zip(*(head.transitions for head in self.heads), strict=True)
        return [mean(members) for members in by_group]

    def relabel(self, groups: Sequence[LabelGroup]) -> None:
        """Change the labels or their layers, and keep what was learnt of those that stay."""
        heads = self._new_heads(groups).to(self.device)
        for new, old in zip(heads, self.heads, strict=True):
            new.inherit(old)
        self.heads = heads.train(self.training)

    def featurize(self, tokens: Tokens, vectors: torch.Tensor | None = None) -> Inputs:
        """``vectors`` are the tokens' own, for an embedder that only projects them."""
        device = self.device
        features = self.embedder.featurize(tokens) if vectors is None else (vectors,)
        grid = lay_out(tokens.bounds, gap=self.gap, window=self.window, device=device)
        return Inputs(*as_tensors((features, *grid), device))

    def forward(
        self, features: tuple, blocks: Sequence[torch.Tensor], places: torch.Tensor
    ) -> torch.Tensor:
        return over_rows(self.score_rows, self.embedder(*features), blocks, places)

    def score_rows(self, rows: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """From ``(rows, length, members, width)`` to the mean emissions of each cell."""
        return mean(self.score_members(rows, mask))

    def score_members(self, rows: torch.Tensor, mask: torch.Tensor) -> list[torch.Tensor]:
        """Each member's emissions: ``(rows, length, scores)``."""
        return [head(x) for head, x in zip(self.heads, self.encode(rows, mask), strict=True)]

    def encode(self, rows: torch.Tensor, mask: torch.Tensor) -> list[torch.Tensor]:
        """Each member's vectors in context: ``(rows, length, width)``."""
        rows = self.dropout(rows)
        return [encoder(rows.select(2, i), mask) for i, encoder in enumerate(self.encoders)]

    def _new_heads(self, groups: Sequence[LabelGroup]) -> Any:
        return nn.ModuleList(
            Head(width=self.width, groups=groups, crf=self.crf) for _ in self.encoders
        )


def mean(tensors: Sequence[torch.Tensor]) -> torch.Tensor:
    """The mean of the members' results."""
    return tensors[0] if len(tensors) == 1 else sum(tensors[1:], tensors[0]) / len(tensors)
