"""Self-attention within a window."""

import torch
from torch.nn import functional as F

from .convolution import Conv
from .encoder import Encoder


class SelfAttention(Encoder):
    """``x + W concat(softmax(Q K' / sqrt(d)) V)``, over ``heads`` heads."""

    gap = None

    def __init__(self, *, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = Conv(width, 3 * width)
        self.output = Conv(width, width)

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        projected = self.project(x).float().unflatten(2, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        visible = mask.bool().transpose(1, 2).unsqueeze(1)
        # On a CPU, torch's kernel learns more than twice as fast in float32 as in bfloat16.
        with torch.autocast("cpu", enabled=False):
            mixed = F.scaled_dot_product_attention(query, key, value, attn_mask=visible)
        return x + self.output(mixed.transpose(1, 2).flatten(2))
