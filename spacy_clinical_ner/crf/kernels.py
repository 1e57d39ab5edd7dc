"""Forward-backward and Viterbi over one sequence. Only legal transitions are visited.

``potentials`` is ``(tokens, tags)`` and ``weights`` is ``(tags, tags)``, from row to column: the
exponentials of emissions and transitions. Each step is rescaled rather than kept in log space.
"""

import numpy as np

from ..core.jit import kernel
from .product import multiply, pad
from .scheme import tag_offsets


@kernel
def forward(potentials: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return ``alpha`` and ``scales``, whose product is the partition function.

    Row ``t + 1`` of ``alpha`` belongs to token ``t``. Row 0 is the O before the note.
    """
    length, tags = potentials.shape
    outside, _, end, inside = tag_offsets(tags)
    alpha, scales = np.zeros((length + 1, tags)), np.zeros(length + 1)
    alpha[0, outside] = 1.0
    (between, shares, sums), masses = pad(weights[outside:inside, :end]), np.empty(end)
    for t in range(length):
        for closing in range(end):
            masses[closing] = alpha[t, outside + closing]
        multiply(masses, between, shares, sums)
        for opening in range(end):
            alpha[t + 1, opening] = masses[opening]
        for b in range(outside):
            i, e = inside + b, end + b
            alpha[t + 1, i] = alpha[t, b] * weights[b, i] + alpha[t, i] * weights[i, i]
            alpha[t + 1, e] = alpha[t, b] * weights[b, e] + alpha[t, i] * weights[i, e]
        total = 0.0
        for tag in range(tags):
            alpha[t + 1, tag] *= potentials[t, tag]
            total += alpha[t + 1, tag]
        scales[t] = total
        for tag in range(tags):
            alpha[t + 1, tag] *= 1.0 / total
    for closing in range(outside, inside):
        scales[length] += alpha[length, closing] * weights[closing, outside]
    return alpha, scales


@kernel
def backward(potentials: np.ndarray, weights: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Return ``beta``, such that ``alpha * beta`` is each tag's probability at each token."""
    length, tags = potentials.shape
    outside, _, end, inside = tag_offsets(tags)
    beta, ahead = np.zeros((length + 1, tags)), np.empty(tags)
    for closing in range(outside, inside):
        beta[length, closing] = weights[closing, outside] / scales[length]
    (between, shares, sums), masses = pad(weights[outside:inside, :end].T), np.empty(end)
    for t in range(length - 1, 0, -1):
        for tag in range(tags):
            ahead[tag] = beta[t + 1, tag] * potentials[t, tag] * (1.0 / scales[t])
        for opening in range(end):
            masses[opening] = ahead[opening]
        multiply(masses, between, shares, sums)
        for closing in range(end):
            beta[t, outside + closing] = masses[closing]
        for b in range(outside):
            i, e = inside + b, end + b
            beta[t, b] = weights[b, i] * ahead[i] + weights[b, e] * ahead[e]
            beta[t, i] = weights[i, i] * ahead[i] + weights[i, e] * ahead[e]
    return beta


@kernel
def add_expectations(
    potentials: np.ndarray,
    weights: np.ndarray,
    sign: float,
    tag_counts: np.ndarray,
    transition_counts: np.ndarray,
) -> float:
    """Add ``sign`` times the expected counts, which are the gradient of the result, log Z."""
    length, tags = potentials.shape
    outside, _, end, inside = tag_offsets(tags)
    alpha, scales = forward(potentials, weights)
    beta = backward(potentials, weights, scales)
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


@kernel
def viterbi(emissions: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """The best legal path, from scores in log space."""
    length, tags = emissions.shape
    outside, _, end, inside = tag_offsets(tags)
    spread = transitions[outside:inside, :end].max() - transitions[outside:inside, :end].min()
    best, step = np.full(tags, -np.inf), np.empty(tags)
    best[outside] = 0.0
    sources = np.zeros((length + 1, tags), np.int16)
    for t in range(length + 1):
        leader = -np.inf
        for closing in range(outside, inside):
            leader = max(leader, best[closing])
        step[:] = -np.inf
        for closing in range(outside, inside):
            # No transition can make up for trailing by more than the spread.
            if best[closing] >= leader - spread:
                for opening in range(end):
                    score = best[closing] + transitions[closing, opening]
                    if score > step[opening]:
                        step[opening], sources[t, opening] = score, closing
        if t == length:
            break
        for b in range(outside):
            i = inside + b
            for target in (i, end + b):
                from_b, from_i = best[b] + transitions[b, target], best[i] + transitions[i, target]
                step[target] = max(from_b, from_i)
                sources[t, target] = b if from_b >= from_i else i
        for tag in range(tags):
            best[tag] = step[tag] + emissions[t, tag]
    path, tag = np.empty(length, np.int64), outside
    for t in range(length, 0, -1):
        tag = path[t - 1] = sources[t, tag]
    return path


@kernel
def shift_rows(emissions: np.ndarray) -> np.ndarray:
    """Give each token's best tag the score 0, and keep the worst within float32's ``exp``."""
    shifted = np.empty(emissions.shape, np.float32)
    for t in range(len(emissions)):
        top = emissions[t, 0]
        for tag in range(emissions.shape[1]):
            top = max(top, emissions[t, tag])
        for tag in range(emissions.shape[1]):
            shifted[t, tag] = max(emissions[t, tag] - top, np.float32(-80.0))
    return shifted
