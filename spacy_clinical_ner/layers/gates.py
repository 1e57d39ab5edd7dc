"""Learned, per-feature mixes of two streams: the highway and the dynamic attention."""

import torch

from .convolution import Conv
from .encoder import BuildEncoder, Encoder, widest_gap


class GatedMerge(Encoder):
    """Mix two encoders feature by feature: ``gate * first + (1 - gate) * second``.

    The joint gate is ``sigmoid(V tanh(W first + U second))``. The conventional one is
    ``sigmoid(W second + b)``. In a highway, ``second`` is the input itself.
    ``bias`` is where the gate's bias starts.
    """

    def __init__(
        self,
        first: BuildEncoder,
        second: BuildEncoder,
        *,
        width: int,
        joint: bool,
        bias: float = 0.0,
    ) -> None:
        super().__init__()
        self.first, self.second = first(), second()
        self.hidden = Conv(2 * width, width) if joint else None
        self.gate = Conv(width, width)
        self.gate.bias.data.fill_(bias)
        self.gap = widest_gap([self.first, self.second])

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        first, second = self.first(x, mask), self.second(x, mask)
        evidence = second
        if self.hidden is not None:
            evidence = self.hidden(torch.cat([first, second], dim=-1)).tanh()
        return torch.addcmul(second, self.gate(evidence).sigmoid(), first - second)
