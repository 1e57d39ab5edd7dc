"""Convolutional encoders."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import nn
from torch.nn import functional as F
from torch.overrides import handle_torch_function, has_torch_function_unary

from .dropout import Dropout
from .encoder import Encoder

Norm = Literal["layer", "rms"]
_NORMS = {"layer": nn.LayerNorm, "rms": nn.RMSNorm}


class Conv(nn.Module):
    """A convolution along ``(rows, length, width)`` that keeps the length.

    As a channels-last 2D convolution it needs no copy and runs in oneDNN, on some processors twice
    as fast as torch's matrix product. So with ``size=1`` it also serves as the linear layer.
    """

    def __init__(self, inputs: int, outputs: int, *, size: int = 1, dilation: int = 1) -> None:
        super().__init__()
        bound = (inputs * size) ** -0.5
        self.weight = nn.Parameter(torch.empty(outputs, 1, size, inputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.reach = size // 2 * dilation
        # Dilation means nothing at size 1, but without it torch passes oneDNN by.
        self.dilation = dilation if size > 1 else 2

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if has_torch_function_unary(x):  # To a tracer, the whole layer is one operation.
            return handle_torch_function(Conv.forward, (x,), self, x)
        image, weight = x.unsqueeze(1).permute(0, 3, 1, 2), self.weight.permute(0, 3, 1, 2)
        y = F.conv2d(image, weight, self.bias, padding=(0, self.reach), dilation=(1, self.dilation))
        return y.permute(0, 2, 3, 1).squeeze(1)


class ResidualCNN(Encoder):
    """For each dilation: ``x = x + relu(conv(norm(x)))``, with convolutions of size 3."""

    def __init__(self, *, width: int, dilations: Sequence[int], norm: Norm) -> None:
        super().__init__()
        self.norms = nn.ModuleList(_NORMS[norm](width, eps=1e-5) for _ in dilations)
        self.convs = nn.ModuleList(Conv(width, width, size=3, dilation=d) for d in dilations)
        self.dropout = Dropout()
        self.gap = max(dilations, default=0)

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        for norm, conv in zip(self.norms, self.convs, strict=True):
            x = x + self.dropout(conv(norm(x).mul_(mask)).relu_())
        return x


class IDCNN(Encoder):
    """Iterated dilated convolutions (Strubell et al. 2017).

    After an input convolution, one block of three convolutions (size 3; dilations 1, 1, 2) is
    applied ``repeats`` times with shared weights. The repeats' outputs are joined, projected and
    normalised. Each repeat adds to its input, and is normalised too.
    """

    gap = 2

    def __init__(self, *, width: int, repeats: int) -> None:
        super().__init__()
        self.repeats = repeats
        self.entry = Conv(width, width, size=3)
        self.block = nn.ModuleList(Conv(width, width, size=3, dilation=d) for d in (1, 1, 2))
        self.norm = nn.LayerNorm(width)
        self.project = Conv(repeats * width, width)
        self.dropout = Dropout()

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        x = self.entry(x * mask)
        mask = mask.to(x.dtype)
        outputs = []
        for _ in range(self.repeats):
            y = x
            for conv in self.block:
                y = conv(y * mask).relu_()
            x = self.norm(x + self.dropout(y))
            outputs.append(x)
        return F.layer_norm(self.project(torch.cat(outputs, dim=-1)), x.shape[-1:])


class MultiWidthCNN(Encoder):
    """The sum of one convolution per size, each averaged over three neighbouring tokens."""

    def __init__(self, *, width: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.convs = nn.ModuleList(Conv(width, width, size=size) for size in sizes)
        self.gap = max(1, max(sizes) // 2)

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        x = x * mask
        # Pooling is linear, so the sum is pooled once.
        y = F.pad(sum(conv(x).relu_() for conv in self.convs) * mask, (0, 0, 1, 1))
        return (y[:, :-2] + y[:, 1:-1] + y[:, 2:]) / 3
