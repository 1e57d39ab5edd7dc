"""From the CRF's probabilities to confidences that match how often the model is right."""

from typing import NamedTuple

import numpy as np


class Calibration(NamedTuple):
    """A logistic model over the ``evidence`` of ``Candidates``, and the confidence to require.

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
