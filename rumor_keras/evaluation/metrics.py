"""Scores as pure functions of arrays. Rumor is the positive class."""

from typing import Any

import numpy as np

from rumor_keras.errors import InputError

METRICS = ("accuracy", "precision", "recall", "f1", "macro_f1")
CALIBRATION_BINS = 10
THRESHOLD = 0.5  # an event is a rumor if its probability is above this
_ALMOST_ZERO = 1e-12


def as_labels_and_scores(labels: Any, scores: Any) -> tuple[np.ndarray, np.ndarray]:
    """Two flat arrays. Of a network's output, the last column is the probability of rumor."""
    labels, scores = np.ravel(labels), np.asarray(scores, float)
    scores = scores[:, -1] if scores.ndim == 2 and scores.shape[1] in (1, 2) else scores
    if not len(labels) or scores.shape != labels.shape:
        raise InputError(
            f"{len(labels):,} labels need as many scores, not the shape {scores.shape}"
        )
    if not np.isin(labels, (0, 1)).all():
        raise InputError("the labels must be 1 for a rumor and 0 for any other event")
    if not ((scores >= 0) & (scores <= 1)).all():
        raise InputError("the scores must be probabilities, from 0 to 1")
    return labels.astype(int), scores


def outcomes(
    labels: np.ndarray, probabilities: np.ndarray, threshold: float = THRESHOLD
) -> np.ndarray:
    """One row an event, with a 1 under TN, FP, FN or TP."""
    return np.eye(4)[2 * labels + (probabilities > threshold)]


def score(metric: str, counts: np.ndarray) -> np.ndarray:
    """From sums of `outcomes` along the last axis. A ratio of nothing to nothing is 0."""
    tn, fp, fn, tp = np.moveaxis(counts, -1, 0)

    def ratio(part: np.ndarray, rest: np.ndarray) -> np.ndarray:
        return part / np.maximum(part + rest, _ALMOST_ZERO)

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
    bins = np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - labels)).sum() / len(labels))


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """A 95% interval that is also right for few events and for shares near 1."""
    from scipy.stats import binomtest  # slow to import

    low, high = binomtest(round(share * count), count).proportion_ci(method="wilson")
    return float(low), float(high)


def summarize(
    labels: np.ndarray, probabilities: np.ndarray, threshold: float = THRESHOLD
) -> dict[str, Any]:
    """`auc` is None where the events are all of one class."""
    from sklearn.metrics import roc_auc_score  # slow to import

    share = float(labels.mean())
    counts = outcomes(labels, probabilities, threshold).sum(axis=0)
    scores = {metric: float(score(metric, counts)) for metric in METRICS}
    cells = ("true_negative", "false_positive", "false_negative", "true_positive")
    return {
        "events": len(labels),
        **scores,
        "accuracy_interval": list(wilson_interval(scores["accuracy"], len(labels))),
        "majority_accuracy": max(share, 1 - share),
        "auc": float(roc_auc_score(labels, probabilities)) if 0 < share < 1 else None,
        "threshold": threshold,
        "calibration_error": calibration_error(labels, probabilities),
        "confusion": dict(zip(cells, map(int, counts), strict=True)),
    }
