"""From the CRF's probabilities to confidences that match how often the model is right."""

from typing import NamedTuple

import numpy as np


class Calibration(NamedTuple):
    """Platt scaling, ``sigmoid(slope * logit(p) + bias)``, and the confidence to require."""

    slope: float = 1.0
    bias: float = 0.0
    threshold: float = 0.0

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        return _sigmoid(self.slope * _logit(probabilities) + self.bias)


def fit_calibration(probabilities: np.ndarray, right: np.ndarray, recall: float) -> Calibration:
    """Fit to dev predictions. A prior keeps the result near the identity when they are few."""
    if not right.any():
        return Calibration()
    inputs = np.stack([_logit(probabilities), np.ones(len(right))], axis=1)
    identity, prior = np.array([1.0, 0.0]), 4.0
    weights = identity.copy()
    # The curvature is bounded by this constant matrix, so every step is a gain.
    curvature = np.linalg.inv(inputs.T @ inputs / 4 + prior * np.eye(2))
    for _ in range(300):
        errors = _sigmoid(inputs @ weights) - right
        weights -= curvature @ (inputs.T @ errors + prior * (weights - identity))
    # A prediction raises F1 when its chance of being right exceeds F1 / 2 (Lipton et al. 2014).
    # That varies far less between dev sets than the best threshold of a search does.
    precision = right.mean()
    threshold = precision * recall / (precision + recall)
    return Calibration(max(float(weights[0]), 0.05), float(weights[1]), float(threshold))


def _logit(probabilities: np.ndarray) -> np.ndarray:
    clipped = probabilities.clip(1e-7, 1 - 1e-7)
    return np.log(clipped / (1 - clipped))


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))
