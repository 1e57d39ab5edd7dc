"""Forward-backward and Viterbi over one sequence. Only legal transitions are visited.

They work on probabilities that are rescaled at each step, rather than in log space. Every array
with a row of tags has ``LANES`` spare columns, since vectors run over the end of a range of tags.
The ranges are written from left to right, so each overwrites what the one before spilled.
"""

from typing import Any, NamedTuple

import numpy as np

from ..core.jit import inlined, kernel, subkernel
from .scheme import tag_offsets
from .simd import LANES, larger, load, splat, spread, store, total

# The rows of ``Moves.within``.
_B_TO_I, _I_TO_I, _B_TO_E, _I_TO_E = range(4)


class Moves(NamedTuple):
    """The exponentials of one layer's transitions, and their legal parts padded with zeros."""

    weights: np.ndarray  # (tags, tags), from row to column
    closing_to_opening: np.ndarray
    opening_from_closing: np.ndarray
    within: np.ndarray  # (4, labels)


def prepare_moves(transitions: np.ndarray) -> Moves:
    """From ``(tags, tags)`` scores."""
    outside, _, end, inside = tag_offsets(len(transitions))
    weights, b = np.exp(transitions, dtype=np.float64), np.arange(outside)
    between, i, e = weights[outside:inside, :end], inside + b, end + b
    parts = between, between.T, weights[[b, i, b, i], [i, i, e, e]]
    return Moves(weights, *map(_pad, parts))


def _pad(matrix: np.ndarray) -> np.ndarray:
    """To fours of rows and whole vectors of columns, none of which straddles two cache lines."""
    rows, columns = -(-len(matrix) // 4) * 4, -(-matrix.shape[1] // LANES) * LANES
    memory = np.zeros(rows * columns + LANES)
    padded = memory[-memory.ctypes.data // 8 % LANES :][: rows * columns].reshape(rows, columns)
    padded[: len(matrix), : matrix.shape[1]] = matrix
    return padded


def layer_potentials(emissions: np.ndarray, first: int, tags: int) -> np.ndarray:
    """The exponentials of the columns ``first : first + tags``, with each row's largest as 1."""
    shifted = np.zeros((len(emissions), tags + LANES), np.float32)
    _shift_rows(emissions, first, tags, shifted)
    return np.exp(shifted, out=shifted)


@kernel
def _shift_rows(emissions: np.ndarray, first: int, tags: int, shifted: np.ndarray) -> None:
    for t in range(len(emissions)):
        # Unsigned, or Numba's check for a negative index keeps the loops from vectorising.
        start, top = np.uint64(first), emissions[t, first]
        for tag in range(np.uint64(tags)):
            top = max(top, emissions[t, start + tag])
        for tag in range(np.uint64(tags)):
            # The worst tag stays within the range of float32's exp.
            shifted[t, tag] = max(emissions[t, start + tag] - top, np.float32(-80.0))


@inlined
def _join(left: Any, right: Any, best_only: bool) -> Any:
    return larger(left, right) if best_only else left + right


@inlined
def _product(
    rows: np.ndarray, row: int, first: int, matrix: np.ndarray, column: int, best_only: bool
) -> Any:
    """Some columns of ``rows[row, first:] @ matrix``, in four sums that wait for no other."""
    a = b = c = d = splat(0.0)
    for k in range(0, len(matrix), 4):
        a = _join(a, spread(rows, row, first + k) * load(matrix, k, column), best_only)
        b = _join(b, spread(rows, row, first + k + 1) * load(matrix, k + 1, column), best_only)
        c = _join(c, spread(rows, row, first + k + 2) * load(matrix, k + 2, column), best_only)
        d = _join(d, spread(rows, row, first + k + 3) * load(matrix, k + 3, column), best_only)
    return _join(_join(a, b, best_only), _join(c, d, best_only), best_only)


@subkernel
def forward(potentials: np.ndarray, moves: Moves, best_only: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return ``alpha``, and ``scales``, whose product is the partition function.

    Row ``t + 1`` of ``alpha`` belongs to token ``t``. Row 0 is the O before the sequence. With
    ``best_only``, each entry counts only the best path to it, and not all of them.
    """
    weights, between, _, within = moves
    length, (outside, _, end, inside) = len(potentials), tag_offsets(len(weights))
    alpha, scales = np.empty((length + 1, potentials.shape[1])), np.empty(length + 1)
    for tag in range(alpha.shape[1]):
        alpha[0, tag] = 0.0
    alpha[0, outside] = scales[0] = 1.0
    for t in range(length):
        scale, mass = splat(1.0 / scales[t]), splat(0.0)
        for k in range(0, end, LANES):
            arriving = _product(alpha, t, outside, between, k, best_only)
            own = arriving * load(potentials, t, k) * scale
            store(alpha, t + 1, k, own)
            mass = mass + own
        for first, from_b, from_i in ((end, _B_TO_E, _I_TO_E), (inside, _B_TO_I, _I_TO_I)):
            for k in range(0, outside, LANES):
                begun = load(alpha, t, k) * load(within, from_b, k)
                going_on = load(alpha, t, inside + k) * load(within, from_i, k)
                own = _join(begun, going_on, best_only) * load(potentials, t, first + k) * scale
                store(alpha, t + 1, first + k, own)
                mass = mass + own
        scales[t + 1] = total(mass)
    scales[length] = 0.0
    for closing in range(outside, inside):
        scales[length] += alpha[length, closing] * weights[closing, outside]
    return alpha, scales


@subkernel
def backward(potentials: np.ndarray, moves: Moves, scales: np.ndarray) -> np.ndarray:
    """Return ``beta``, such that ``alpha * beta`` is each tag's probability at each token."""
    weights, _, between, within = moves
    length, (outside, _, end, inside) = len(potentials), tag_offsets(len(weights))
    beta, ahead = np.zeros((length + 1, potentials.shape[1])), np.zeros((1, potentials.shape[1]))
    for closing in range(outside, inside):
        beta[length, closing] = weights[closing, outside] / scales[length]
    for t in range(length - 1, 0, -1):
        scale = splat(1.0 / scales[t])
        for k in range(0, len(weights), LANES):
            store(ahead, 0, k, load(beta, t + 1, k) * load(potentials, t, k) * scale)
        for k in range(0, outside, LANES):
            to_i, to_e = load(ahead, 0, inside + k), load(ahead, 0, end + k)
            store(beta, t, k, to_i * load(within, _B_TO_I, k) + to_e * load(within, _B_TO_E, k))
        for k in range(0, end, LANES):
            store(beta, t, outside + k, _product(ahead, 0, 0, between, k, False))
        for k in range(0, outside, LANES):
            to_i, to_e = load(ahead, 0, inside + k), load(ahead, 0, end + k)
            own = to_i * load(within, _I_TO_I, k) + to_e * load(within, _I_TO_E, k)
            store(beta, t, inside + k, own)
    return beta


@subkernel
def viterbi(potentials: np.ndarray, moves: Moves) -> np.ndarray:
    """The best legal path."""
    best, _ = forward(potentials, moves, True)
    weights = moves.weights
    outside, _, end, inside = tag_offsets(len(weights))
    path, tag = np.empty(len(potentials), np.int64), outside
    for t in range(len(potentials), 0, -1):
        if tag < end:
            first, last, step = outside, inside, 1
        else:  # The B and the I of the tag's label.
            first, last, step = (tag - end) % outside, len(weights), inside
        following, most = tag, -1.0
        for source in range(first, last, step):
            if best[t, source] * weights[source, following] > most:
                tag, most = source, best[t, source] * weights[source, following]
        path[t - 1] = tag
    return path


@subkernel
def add_expectations(
    potentials: np.ndarray,
    moves: Moves,
    sign: float,
    tag_counts: np.ndarray,
    transition_counts: np.ndarray,
) -> float:
    """Add ``sign`` times the expected counts, which are the gradient of the result, log Z."""
    weights = moves.weights
    length, tags = len(potentials), len(weights)
    outside, _, end, inside = tag_offsets(tags)
    alpha, scales = forward(potentials, moves, False)
    beta = backward(potentials, moves, scales)
    pairs, ahead = np.zeros((tags, tags)), np.empty(tags)
    for t in range(length):
        for tag in range(tags):
            tag_counts[t, tag] += sign * alpha[t + 1, tag] * beta[t + 1, tag]
            ahead[tag] = beta[t + 1, tag] * potentials[t, tag] * (1.0 / scales[t])
        for closing in range(outside, inside):
            mass = alpha[t, closing]
            if mass > 0.0:
                for opening in range(end):
                    pairs[closing, opening] += mass * ahead[opening]
        for b in range(outside):
            for source in (b, inside + b):
                for target in (inside + b, end + b):
                    pairs[source, target] += alpha[t, source] * ahead[target]
    for closing in range(outside, inside):
        pairs[closing, outside] += alpha[length, closing] / scales[length]
    log_partition = 0.0
    for scale in scales:
        log_partition += np.log(scale)
    for source in range(tags):
        for target in range(tags):
            expected = pairs[source, target] * weights[source, target]
            transition_counts[source, target] += sign * expected
    return log_partition
