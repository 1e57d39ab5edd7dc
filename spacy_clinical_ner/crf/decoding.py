"""From emissions to entities, each with its exact probability."""

from collections.abc import Sequence

import numpy as np

from ..core.jit import kernel
from .kernels import backward, forward, shift_rows, viterbi
from .scheme import LabelGroup, split_by_group, tag_offsets


class Decoder:
    """``transitions`` has each group's ``(layers, tags, tags)``."""

    def __init__(self, groups: Sequence[LabelGroup], transitions: Sequence[np.ndarray]) -> None:
        self.groups = groups
        self.transitions = [scores.astype(np.float64) for scores in transitions]
        self.weights = [np.exp(scores) for scores in self.transitions]

    def __call__(self, emissions: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entities on each sequence's best path in each layer, from ``(tokens, scores)``.

        Returns rows of ``(first token, last token + 1, label)``, with the labels numbered through
        all groups, and for each row the probability of all the paths that hold that very entity.
        """
        spans, probabilities, first_label = [], [], 0
        by_group = split_by_group(emissions, self.groups), self.transitions, self.weights
        for group, scores, transitions, weights in zip(self.groups, *by_group, strict=True):
            for layer in range(group.layers):
                shifted = shift_rows(np.ascontiguousarray(scores[:, layer]))
                found, chances = _decode_sequences(
                    shifted, transitions[layer], np.exp(shifted), weights[layer], bounds
                )
                found[:, 2] += first_label
                spans.append(found)
                probabilities.append(chances)
            first_label += len(group.labels)
        return np.concatenate(spans), np.concatenate(probabilities)


@kernel
def _decode_sequences(
    emissions: np.ndarray,
    transitions: np.ndarray,
    potentials: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    outside, single, end, inside = tag_offsets(len(weights))
    spans, probabilities = np.empty((len(emissions), 3), np.int64), np.empty(len(emissions))
    count = 0
    for sequence in range(len(bounds) - 1):
        origin, stop = bounds[sequence], bounds[sequence + 1]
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
