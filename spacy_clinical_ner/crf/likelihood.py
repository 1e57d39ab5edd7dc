"""The negative log-likelihood of partly known tags, and its gradient."""

import numpy as np

from ..core.jit import kernel
from .kernels import Moves, add_expectations, layer_potentials, prepare_moves


def crf_loss(
    emissions: np.ndarray, transitions: np.ndarray, allowed: np.ndarray, bounds: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """``log Z - log Z(paths of allowed tags)``, summed over sequences and layers.

    emissions: ``(tokens, layers, tags)``. transitions: ``(layers, tags, tags)``.
    allowed: booleans of ``(layers, tokens, tags)``.
    bounds: sequence ``i`` has the tokens ``bounds[i]:bounds[i + 1]``.
    Returns the loss, and its gradients by ``emissions`` and ``transitions``.
    """
    tokens, layers, tags = emissions.shape
    scores = np.ascontiguousarray(emissions).reshape(tokens, -1)
    d_emissions = np.zeros((layers, tokens, tags), np.float32)
    d_transitions, loss = np.zeros(transitions.shape, np.float32), 0.0
    for layer in range(layers):
        potentials = layer_potentials(scores, layer * tags, tags)
        right = potentials.copy()
        right[:, :tags] *= allowed[layer]
        gradients = d_emissions[layer], d_transitions[layer]
        moves = prepare_moves(transitions[layer])
        loss += _add_sequences(potentials, right, moves, bounds, *gradients)
    return loss, d_emissions.swapaxes(0, 1), d_transitions


@kernel
def _add_sequences(
    potentials: np.ndarray,
    allowed_potentials: np.ndarray,
    moves: Moves,
    bounds: np.ndarray,
    d_emissions: np.ndarray,
    d_transitions: np.ndarray,
) -> float:
    loss = 0.0
    for sequence in range(len(bounds) - 1):
        first, last = bounds[sequence], bounds[sequence + 1]
        d_own = d_emissions[first:last]
        loss += add_expectations(potentials[first:last], moves, 1.0, d_own, d_transitions)
        loss -= add_expectations(allowed_potentials[first:last], moves, -1.0, d_own, d_transitions)
    return loss
