"""The negative log-likelihood of partly known tags, and its gradient."""

import numpy as np

from ..core.jit import kernel
from .kernels import add_expectations, shift_rows


def crf_loss(
    emissions: np.ndarray, transitions: np.ndarray, allowed: np.ndarray, bounds: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """``log Z - log Z(paths of allowed tags)``, summed over sequences and layers.

    emissions: ``(tokens, layers, tags)``. transitions: ``(layers, tags, tags)``.
    allowed: booleans of ``(layers, tokens, tags)``.
    bounds: sequence ``i`` has the tokens ``bounds[i]:bounds[i + 1]``.
    Returns the loss, and its gradients by ``emissions`` and ``transitions``.
    """
    by_layer = np.ascontiguousarray(emissions.swapaxes(0, 1))
    weights = np.exp(transitions, dtype=np.float64)
    d_emissions, d_transitions = np.zeros_like(by_layer), np.zeros(weights.shape, np.float32)
    loss = 0.0
    for layer, scores in enumerate(by_layer):
        potentials = np.exp(shift_rows(scores))
        gradients = d_emissions[layer], d_transitions[layer]
        right = potentials * allowed[layer]
        loss += _add_sequences(potentials, right, weights[layer], bounds, *gradients)
    return loss, d_emissions.swapaxes(0, 1), d_transitions


@kernel
def _add_sequences(
    potentials: np.ndarray,
    allowed_potentials: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    d_emissions: np.ndarray,
    d_transitions: np.ndarray,
) -> float:
    loss = 0.0
    for sequence in range(len(bounds) - 1):
        first, last = bounds[sequence], bounds[sequence + 1]
        d_own = d_emissions[first:last]
        loss += add_expectations(potentials[first:last], weights, 1.0, d_own, d_transitions)
        loss -= add_expectations(
            allowed_potentials[first:last], weights, -1.0, d_own, d_transitions
        )
    return loss
