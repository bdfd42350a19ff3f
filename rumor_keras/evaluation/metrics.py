"""Scores as pure functions of arrays. Rumor is the positive class."""

from typing import Any

import numpy as np

METRICS = ("accuracy", "precision", "recall", "f1", "macro_f1")
_CALIBRATION_BINS = 10
_Z_95 = 1.959964


def outcomes(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """One row an event, with a 1 under TN, FP, FN or TP."""
    return np.eye(4)[2 * labels + (probabilities > 0.5)]


def score(metric: str, counts: np.ndarray) -> np.ndarray:
    """From sums of `outcomes` along the last axis. A ratio of nothing to nothing is 0."""
    tn, fp, fn, tp = np.moveaxis(counts, -1, 0)

    def ratio(part: np.ndarray, rest: np.ndarray) -> np.ndarray:
        return part / np.maximum(part + rest, 1e-12)

    if metric == "macro_f1":
        return (ratio(2 * tp, fp + fn) + ratio(2 * tn, fp + fn)) / 2
    parts = {
        "accuracy": (tp + tn, fp + fn),
        "precision": (tp, fp),
        "recall": (tp, fn),
        "f1": (2 * tp, fp + fn),
    }
    return ratio(*parts[metric])


def calibration_error(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean gap between probability and share of rumors, over ten bins of equal width."""
    bins = np.minimum(probabilities * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - labels)).sum() / len(labels))


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """A 95% interval that stays honest for few events and for shares near 1."""
    spread = _Z_95**2 / count
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = (share + spread / 2 + np.array([-half, half])) / (1 + spread)
    return max(float(low), 0.0), min(float(high), 1.0)


def summarize(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
    counts = outcomes(labels, probabilities).sum(axis=0)
    scores = {metric: float(score(metric, counts)) for metric in METRICS}
    cells = ("true_negative", "false_positive", "false_negative", "true_positive")
    return {
        "events": len(labels),
        **scores,
        "accuracy_interval": list(wilson_interval(scores["accuracy"], len(labels))),
        "calibration_error": calibration_error(labels, probabilities),
        "confusion": dict(zip(cells, map(int, counts), strict=True)),
    }
