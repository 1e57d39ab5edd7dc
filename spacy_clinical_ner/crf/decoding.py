"""From emissions to entities, each with its exact probability."""

import numpy as np

from ..core.jit import kernel
from .kernels import backward, forward, shift_rows, viterbi
from .scheme import tag_offsets


def decode(
    emissions: np.ndarray, transitions: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The entities on each note's best path, layer after layer.

    Returns rows of ``(first token, last token + 1, label)``, and for each row the probability of
    all the paths that hold that very entity. The arguments are shaped as for ``crf_loss``.
    """
    spans, probabilities = [], []
    for layer, layer_transitions in enumerate(transitions.astype(np.float64)):
        shifted = shift_rows(np.ascontiguousarray(emissions[:, layer]))
        found = _decode_notes(
            shifted, layer_transitions, np.exp(shifted), np.exp(layer_transitions), bounds
        )
        spans.append(found[0])
        probabilities.append(found[1])
    return np.concatenate(spans), np.concatenate(probabilities)


@kernel
def _decode_notes(
    emissions: np.ndarray,
    transitions: np.ndarray,
    potentials: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    outside, single, end, inside = tag_offsets(len(weights))
    spans, probabilities = np.empty((len(emissions), 3), np.int64), np.empty(len(emissions))
    count = 0
    for note in range(len(bounds) - 1):
        origin, stop = bounds[note], bounds[note + 1]
        path = viterbi(emissions[origin:stop], transitions)
        if (path == outside).all():
            continue
        alpha, scales = forward(potentials[origin:stop], weights)
        beta = backward(potentials[origin:stop], weights, scales)
        mass = 0.0
        for t, tag in enumerate(path):
            if tag < end:
                spans[count, 0], mass = origin + t, alpha[t + 1, tag]
            else:
                mass *= weights[path[t - 1], tag] * potentials[origin + t, tag] / scales[t]
            if single <= tag < inside:
                spans[count, 1], spans[count, 2] = origin + t + 1, (tag - single) % outside
                probabilities[count] = min(mass * beta[t + 1, tag], 1.0)
                count += 1
    return spans[:count], probabilities[:count]
