"""From the CRF's probabilities to confidences that match how often the model is right."""

from typing import NamedTuple

import numpy as np

from ..core.jit import kernel
from ..text.features import hash_spans
from ..text.tokens import Tokens

_OPENING, _CLOSING = b"()"


class Calibration(NamedTuple):
    """A logistic model over an entity's ``evidence``, and the confidence to require.

    The defaults leave the CRF's probability as it is.
    """

    slope: float = 1.0
    bias: float = 0.0
    repeated: float = 0.0
    unbalanced: float = 0.0
    threshold: float = 0.0

    def apply(self, evidence: np.ndarray) -> np.ndarray:
        """The confidence for each row of evidence."""
        return _sigmoid(evidence @ np.array(self[:-1]))


def gather_evidence(
    tokens: Tokens, spans: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct spans in text order, and a row of evidence for each.

    A row has a column for each weight of ``Calibration``: the span's log-odds; 1; how far the
    log-odds of the same mention elsewhere in its note exceed its own; and whether it opens more
    brackets than it closes, or the other way round.
    """
    order = np.lexsort((-probabilities, spans[:, 2], -spans[:, 1], spans[:, 0]))
    # Two nesting layers may find the same entity.
    order = order[np.diff(spans[order], axis=0, prepend=-1).any(axis=1)]
    spans = spans[order]
    clipped = probabilities[order].clip(1e-7, 1 - 1e-7)
    odds = np.log(clipped / (1 - clipped))
    starts, ends = tokens.starts[spans[:, 0]], tokens.ends[spans[:, 1] - 1]
    notes = tokens.bounds.searchsorted(spans[:, 0], side="right")
    mentions = hash_spans(tokens.chars, tokens.kinds, starts, ends) + (notes << 20) + spans[:, 2]
    return spans, _evidence(odds, mentions, mentions.argsort(), tokens.chars, starts, ends)


@kernel
def _evidence(
    odds: np.ndarray,
    mentions: np.ndarray,
    order: np.ndarray,
    chars: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    evidence, first, best = np.empty((len(odds), 4)), 0, -np.inf
    for rank, span in enumerate(order):
        depth = 0
        for char in chars[starts[span] : ends[span]]:
            depth += int(char == _OPENING) - int(char == _CLOSING)
        evidence[span, 0], evidence[span, 1], evidence[span, 3] = odds[span], 1, depth != 0
        best = max(best, odds[span])
        if rank + 1 == len(order) or mentions[order[rank + 1]] != mentions[span]:
            for same in order[first : rank + 1]:
                evidence[same, 2] = best - odds[same]
            first, best = rank + 1, -np.inf
    return evidence


def fit_calibration(evidence: np.ndarray, right: np.ndarray, recall: float) -> Calibration:
    """Fit to dev predictions. A prior keeps the result near the defaults when they are few."""
    if not right.any():
        return Calibration()
    defaults, prior = np.array(Calibration()[:-1]), 2.0
    weights = defaults.copy()
    # The curvature is bounded by this constant matrix, so every step is a gain.
    curvature = np.linalg.inv(evidence.T @ evidence / 4 + prior * np.eye(len(weights)))
    for _ in range(300):
        errors = _sigmoid(evidence @ weights) - right
        weights -= curvature @ (evidence.T @ errors + prior * (weights - defaults))
    # A prediction raises F1 when its chance of being right exceeds half of F1. That varies far
    # less between dev sets than the best threshold of a search does.
    precision = right.mean()
    return Calibration(*np.append(weights, precision * recall / (precision + recall)).tolist())


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))
