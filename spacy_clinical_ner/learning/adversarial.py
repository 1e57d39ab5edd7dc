"""Adversarial training by the fast gradient method (Miyato et al. 2017)."""

import numpy as np
import torch


def uphill(vectors: torch.Tensor, gradient: torch.Tensor, bounds: np.ndarray) -> torch.Tensor:
    """The direction in which the loss rises, as long as ``vectors`` for each note and member.

    vectors, gradient: ``(tokens, members, width)``. Note ``i`` has ``bounds[i]:bounds[i + 1]``.
    """
    notes = len(bounds) - 1
    note = torch.as_tensor(np.repeat(np.arange(notes), np.diff(bounds)), device=vectors.device)

    def length(x: torch.Tensor) -> torch.Tensor:
        return x.new_zeros(notes, x.shape[1]).index_add_(0, note, x.square().sum(dim=-1)).sqrt()

    return gradient * (length(vectors) / (length(gradient) + 1e-12))[note].unsqueeze(-1)
