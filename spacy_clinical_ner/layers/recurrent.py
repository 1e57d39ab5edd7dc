"""Recurrent encoders that read in both directions."""

from typing import Literal

import torch
from torch import nn

from .dropout import Dropout
from .encoder import Encoder
from .sru import SRU

Cell = Literal["lstm", "gru", "sru"]


class Bidirectional(Encoder):
    """``[forward(x) ; backward(x)]``, each half as wide as ``x``, plus ``x`` if ``residual``.

    Each row is reversed within its own length, so padding always comes last and reaches no token.
    On a CPU that is two to three times as fast as packed sequences.
    """

    gap = None

    def __init__(self, *, width: int, cell: Cell, residual: bool = False) -> None:
        super().__init__()
        half = width // 2
        if cell == "sru":
            self.directions = nn.ModuleList(SRU(width, half, skip_from=i * half) for i in (0, 1))
        else:
            rnn = {"lstm": nn.LSTM, "gru": nn.GRU}[cell]
            self.directions = nn.ModuleList(rnn(width, half, batch_first=True) for _ in (0, 1))
        self.residual = residual
        self.dropout = Dropout()

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        rows, length, _ = x.shape
        positions = torch.arange(rows * length, device=x.device).view(rows, length)
        lengths = mask.sum(dim=1).long()
        mirror = (positions[:, :1] + (lengths - 1 - positions[:1]) % length).flatten()

        def reverse(y: torch.Tensor) -> torch.Tensor:
            return y.flatten(0, 1).index_select(0, mirror).view(y.shape)

        # A state that is carried over many steps needs float32.
        with torch.autocast(x.device.type, enabled=False):
            dropped = self.dropout(x.float())
            ahead = self.directions[0](dropped)[0]
            behind = reverse(self.directions[1](reverse(dropped))[0])
        y = torch.cat([ahead, behind], dim=-1)
        return x + y if self.residual else y
