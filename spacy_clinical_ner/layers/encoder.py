"""What all encoders share, and the ways to combine them."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torch import nn


class Encoder(nn.Module):
    """Maps ``x`` of ``(rows, length, width)`` to the same shape. This base changes nothing.

    ``mask`` is ``(rows, length, 1)``: 1 at tokens and 0 at padding. Padding may hold any finite
    value, in the input and the output, and must not affect a token.
    """

    # How much padding keeps two notes in one row from seeing each other. None means that no amount
    # does: each row then holds one window, padded on the right.
    gap: int | None = 0

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return x


BuildEncoder = Callable[[], Encoder]


def widest_gap(encoders: Iterable[Encoder]) -> int | None:
    """The ``gap`` of encoders that are used together."""
    gaps = [encoder.gap for encoder in encoders]
    return None if None in gaps else max(filter(None, gaps), default=0)


class Chain(Encoder):
    """One encoder after another."""

    def __init__(self, parts: Sequence[BuildEncoder]) -> None:
        super().__init__()
        encoders = [build() for build in parts]
        self.parts = nn.ModuleList(encoders)
        self.gap = widest_gap(encoders)

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        for part in self.parts:
            x = part(x, mask)
        return x
