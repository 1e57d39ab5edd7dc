"""Dropout that is cheap on a CPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn


class Dropout(nn.Module):
    """As ``nn.Dropout``, with the rate rounded to 256ths. The training loop sets the rate.

    One random 64-bit word decides eight elements. torch draws a number for each element, which on
    a CPU takes longer than the convolution before it.
    """

    rate = 0.0

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        cutoff = min(round(self.rate * 256), 255)
        if not self.training or not cutoff:
            return x
        words = torch.empty(x.numel() // 8 + 1, dtype=torch.int64, device=x.device)
        draws = words.random_(-(2**63), None).view(torch.uint8)[: x.numel()].view(x.shape)
        # Arithmetic on floats is vectorised, where a comparison of bytes is not.
        keep = draws.to(x.dtype).sub_(cutoff - 1).clamp_(0, 1)
        return x * keep.mul_(256 / (256 - cutoff))


@contextmanager
def training_mode(module: nn.Module, dropout: float) -> Iterator[None]:
    """Outside this block a module is in evaluation mode, so threads may share it."""
    layers = list(module.modules())
    for layer in layers:
        vars(layer)["training"] = True  # nn.Module's own __setattr__ is slow.
        if isinstance(layer, Dropout):
            layer.rate = dropout
    try:
        yield
    finally:
        for layer in layers:
            vars(layer)["training"] = False
