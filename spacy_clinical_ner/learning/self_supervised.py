"""The objectives of pretraining. Each reads the encoders' vectors through a layer of its own,
which is thrown away afterwards.
"""

import torch
from torch import nn
from torch.nn import functional as F


class MaskedTokens(nn.Module):
    """Tell which token was hidden, among the ``vocabulary`` commonest."""

    weight = 0.5

    def __init__(self, *, width: int, vocabulary: int) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, vocabulary))

    def forward(
        self, vectors: torch.Tensor, hidden: torch.Tensor, answers: torch.Tensor
    ) -> torch.Tensor:
        """vectors: ``(tokens, width)``. The tokens numbered ``hidden`` were ``answers``."""
        scores = self.read(vectors.index_select(0, hidden)).float()
        return self.weight * F.cross_entropy(scores, answers, reduction="sum") / max(len(hidden), 1)


class Distillation(nn.Module):
    """Give each token, hidden or not, the vector that a teacher gave it in the whole text."""

    weight = 8.0

    def __init__(self, *, width: int, teacher_width: int) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, teacher_width))

    def forward(self, vectors: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """vectors: ``(tokens, width)``. targets: ``(tokens, teacher_width)``, of variance 1."""
        return self.weight * F.mse_loss(self.read(vectors).float(), targets)
