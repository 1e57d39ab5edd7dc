"""The negative log-likelihood of partly known tags, as a torch operation."""

from typing import Any

import numpy as np
import torch

from ..core.jit import kernel
from .kernels import add_expectations, shift_rows
from .scheme import UNKNOWN


def crf_loss(
    emissions: torch.Tensor, transitions: torch.Tensor, tags: np.ndarray, bounds: np.ndarray
) -> torch.Tensor:
    """``log Z - log Z(paths that agree with the known tags)``, summed over notes and layers.

    emissions: ``(tokens, layers, tags)``. transitions: ``(layers, tags, tags)``.
    tags: ``(layers, tokens)``, with ``UNKNOWN`` where any tag will do.
    bounds: note ``i`` has the tokens ``bounds[i]:bounds[i + 1]``.
    """
    return _Loss.apply(emissions.float().cpu(), transitions.cpu(), tags, bounds)


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        emissions: torch.Tensor,
        transitions: torch.Tensor,
        tags: np.ndarray,
        bounds: np.ndarray,
    ) -> torch.Tensor:
        by_layer = emissions.detach().transpose(0, 1).contiguous().numpy()
        weights = np.exp(transitions.detach().numpy(), dtype=np.float64)
        d_emissions = np.zeros_like(by_layer)
        d_transitions = np.zeros(weights.shape, np.float32)
        loss = 0.0
        for layer, scores in enumerate(by_layer):
            potentials = np.exp(shift_rows(scores))
            gradients = d_emissions[layer], d_transitions[layer]
            loss += _add_notes(potentials, weights[layer], tags[layer], bounds, *gradients)
        ctx.gradients = torch.from_numpy(d_emissions).transpose(0, 1), torch.tensor(d_transitions)
        return torch.tensor(loss)

    @staticmethod
    def backward(ctx: Any, *d_loss: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return *(d_loss[0] * gradient for gradient in ctx.gradients), None, None


@kernel
def _add_notes(
    potentials: np.ndarray,
    weights: np.ndarray,
    tags: np.ndarray,
    bounds: np.ndarray,
    d_emissions: np.ndarray,
    d_transitions: np.ndarray,
) -> float:
    allowed = potentials.copy()
    for t in range(len(tags)):
        if tags[t] != UNKNOWN:
            allowed[t] = 0.0
            allowed[t, tags[t]] = potentials[t, tags[t]]
    loss = 0.0
    for note in range(len(bounds) - 1):
        first, last = bounds[note], bounds[note + 1]
        d_note = d_emissions[first:last]
        loss += add_expectations(potentials[first:last], weights, 1.0, d_note, d_transitions)
        loss -= add_expectations(allowed[first:last], weights, -1.0, d_note, d_transitions)
    return loss
