"""Platt scaling. It has a prior, because a validation set may have only a few events."""

from collections.abc import Sequence

import numpy as np

_WEIGHT_SPREAD = 0.5  # the prior's standard deviation for a weight's logarithm
_OFFSET_SPREAD = 0.15


def fit_calibration(
    scores: np.ndarray, labels: np.ndarray, expected: Sequence[float]
) -> tuple[np.ndarray, float]:
    """The `weights` and `offset` that make `sigmoid(scores @ weights + offset)` a probability.

    Each weight is its `expected` value times a fitted factor. The scores come from class-balanced
    training, so the more unequal the classes are, the further the offset is free to move.
    """
    from scipy.optimize import minimize

    signs = np.where(labels == 1, 1, -1)
    imbalance = abs(np.log((1 + np.sum(labels == 1)) / (1 + np.sum(labels == 0))))
    spreads = np.array([*[_WEIGHT_SPREAD] * len(expected), _OFFSET_SPREAD + imbalance / 2])

    def cost(point: np.ndarray) -> float:
        log_odds = scores @ (np.exp(point[:-1]) * expected) + point[-1]
        return np.logaddexp(0, -signs * log_odds).sum() + np.sum((point / spreads) ** 2) / 2

    best = minimize(cost, np.zeros(len(spreads))).x
    return np.exp(best[:-1]) * expected, float(best[-1])
