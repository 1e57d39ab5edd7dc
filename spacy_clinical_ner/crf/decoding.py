"""From emissions to entities, each with its exact probability."""

from collections.abc import Sequence

import numpy as np

from ..core.jit import kernel
from .kernels import Moves, backward, forward, layer_potentials, prepare_moves, viterbi
from .scheme import LabelGroup, tag_offsets


class Decoder:
    """``transitions`` has each group's ``(layers, tags, tags)``."""

    def __init__(self, groups: Sequence[LabelGroup], transitions: Sequence[np.ndarray]) -> None:
        # For each layer of each group: its first column, its group's first label and its moves.
        self.layers: list[tuple[int, int, Moves]] = []
        column = label = 0
        for group, by_layer in zip(groups, transitions, strict=True):
            for scores in by_layer:
                self.layers.append((column, label, prepare_moves(scores)))
                column += group.tags
            label += len(group.labels)

    def __call__(self, emissions: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entities on each sequence's best path in each layer, from ``(tokens, scores)``.

        Returns rows of ``(first token, last token + 1, label)``, with the labels numbered through
        all groups, and for each row the probability of all the paths that hold that very entity.
        """
        most = len(emissions) * len(self.layers)
        spans, probabilities, count = np.empty((most, 3), np.int64), np.empty(most), 0
        for column, first_label, moves in self.layers:
            potentials = layer_potentials(emissions, column, len(moves.weights))
            found = spans[count:], probabilities[count:]
            count += _decode_sequences(potentials, *moves, bounds, first_label, *found)
        return spans[:count].copy(), probabilities[:count].copy()


@kernel
def _decode_sequences(
    potentials: np.ndarray,
    weights: np.ndarray,
    closing_to_opening: np.ndarray,
    opening_from_closing: np.ndarray,
    within: np.ndarray,
    bounds: np.ndarray,
    first_label: int,
    spans: np.ndarray,
    probabilities: np.ndarray,
) -> int:
    # Numba is slow to take a named tuple from Python.
    moves = Moves(weights, closing_to_opening, opening_from_closing, within)
    outside, single, end, inside = tag_offsets(len(weights))
    count = 0
    for sequence in range(len(bounds) - 1):
        origin = bounds[sequence]
        own = potentials[origin : bounds[sequence + 1]]
        path, entity_tokens = viterbi(own, moves), 0
        for tag in path:
            entity_tokens += tag != outside
        if not entity_tokens:
            continue
        alpha, scales = forward(own, moves, False)
        beta = backward(own, moves, scales)
        mass = 0.0
        for t, tag in enumerate(path):
            if tag < end:
                spans[count, 0], mass = origin + t, alpha[t + 1, tag]
            else:
                mass *= weights[path[t - 1], tag] * own[t, tag] / scales[t]
            if single <= tag < inside:
                spans[count, 1] = origin + t + 1
                spans[count, 2] = first_label + (tag - single) % outside
                probabilities[count] = min(mass * beta[t + 1, tag], 1.0)
                count += 1
    return count
