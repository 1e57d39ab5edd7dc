"""From token vectors to tag scores, and the loss on them."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from ..crf.likelihood import crf_loss
from ..crf.scheme import UNKNOWN, count_tags, tags_of
from .convolution import Conv
from .dropout import Dropout


class Head(nn.Module):
    """Emissions of ``(rows, length, layers * tags)``, for the CRF or for a softmax per token.

    The softmax leaves the transitions at zero, so the CRF's decoder gives it well-formed entities.
    """

    def __init__(self, *, width: int, layers: int, labels: int, crf: bool) -> None:
        super().__init__()
        self.labels, self.crf = labels, crf
        tags = count_tags(labels)
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout()
        self.output = Conv(width, layers * tags)
        self.transitions = nn.Parameter(torch.zeros(layers, tags, tags), requires_grad=crf)
        # Most tokens are outside any entity: start from there.
        self.output.bias.data.view(layers, tags)[:, labels] = 4.0

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.output(self.dropout(self.norm(x)))

    def loss(self, emissions: torch.Tensor, tags: np.ndarray, bounds: np.ndarray) -> torch.Tensor:
        """The summed loss. The arguments are shaped as for ``crf_loss``."""
        if self.crf:
            return crf_loss(emissions, self.transitions, tags, bounds)
        gold = torch.as_tensor(tags.T, device=emissions.device).flatten()
        return F.cross_entropy(
            emissions.float().flatten(0, 1), gold, ignore_index=UNKNOWN, reduction="sum"
        )

    @torch.no_grad()
    def inherit(self, old: "Head") -> None:
        """Take over what a head has learnt that had only the first of our labels and layers."""
        layers, old_tags, _ = old.transitions.shape
        known = torch.as_tensor(tags_of(np.arange(old.labels), self.labels))
        self.norm.load_state_dict(old.norm.state_dict())
        for mine, theirs in zip(self.output.parameters(), old.output.parameters(), strict=True):
            by_layer = mine.unflatten(0, self.transitions.shape[:2])
            by_layer[:layers, known] = theirs.unflatten(0, (layers, old_tags))
        self.transitions[:layers, known[:, None], known] = old.transitions
