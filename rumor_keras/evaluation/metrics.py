"""Scores as pure functions of arrays.

With two classes, probabilities are `(events,)`, of the rumor. With more, `(events, classes)`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rumor_keras.corpus import RUMOR_CLASSES
from rumor_keras.errors import InputError, require_choice

METRICS = ("accuracy", "precision", "recall", "f1", "macro_f1")
CALIBRATION_BINS = 10
THRESHOLD = 0.5  # an event is a rumor if its probability is above this


def as_labels_and_scores(labels: Any, scores: Any) -> tuple[np.ndarray, np.ndarray]:
    """Checked arrays. Of one or two columns from a network, the last is that of the rumor."""
    labels, scores = np.ravel(labels), np.asarray(scores, float)
    scores = scores[:, -1] if scores.ndim == 2 and scores.shape[1] in (1, 2) else scores
    if not len(labels) or scores.ndim not in (1, 2) or len(scores) != len(labels):
        raise InputError(
            f"{len(labels):,} labels need as many scores, not the shape {scores.shape}"
        )
    if not np.isin(labels, range(class_count(scores))).all():
        raise InputError(
            "the labels must be 1 for a rumor and 0 for any other event"
            if scores.ndim == 1
            else f"the labels must be 0 to {class_count(scores) - 1}, the columns of the scores"
        )
    if not ((scores >= 0) & (scores <= 1)).all():
        raise InputError("the scores must be probabilities, from 0 to 1")
    return labels.astype(int), scores


def class_count(probabilities: np.ndarray) -> int:
    return 2 if probabilities.ndim == 1 else probabilities.shape[1]


def decide(probabilities: np.ndarray, threshold: float | np.ndarray = THRESHOLD) -> np.ndarray:
    """Each event's class: the rumor above the threshold, or with more classes the likeliest."""
    if probabilities.ndim == 1:
        return (probabilities > threshold).astype(int)
    return probabilities.argmax(axis=1)


def confusion(
    labels: np.ndarray, predicted: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """A row for each true class, and a column for each predicted one."""
    cells = labels.astype(int) * classes + predicted
    return np.bincount(cells, weights, classes**2).reshape(classes, classes)


def score(metric: str, counts: np.ndarray, of_class: int | None = None) -> np.ndarray:
    """From confusion matrices, in the last two axes. A ratio of nothing to nothing is 0.

    Precision, recall and F1 are those `of_class`. By default they are the rumor's, or with more
    than two classes the mean over them all, which `macro_f1` always is.
    """
    require_choice("metric", metric, METRICS)
    right, true, predicted = np.diagonal(counts, 0, -2, -1), counts.sum(-1), counts.sum(-2)
    if metric == "accuracy":
        return right.sum(-1) / np.maximum(true.sum(-1), 1)
    out_of = {"precision": predicted, "recall": true}.get(metric, (predicted + true) / 2)
    by_class = right / np.where(out_of > 0, out_of, 1)
    if of_class is not None:
        return by_class[..., of_class]
    return by_class.mean(-1) if metric == "macro_f1" or true.shape[-1] > 2 else by_class[..., 1]


def forecasts(labels: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each event is a rumor, or of its likeliest class, and the probability of that."""
    if probabilities.ndim == 1:
        return labels, probabilities
    return (decide(probabilities) == labels).astype(int), probabilities.max(axis=1)


def calibration_error(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean gap between `forecasts` and how often they came true, over ten equal bins."""
    came_true, chances = forecasts(labels, probabilities)
    bins = np.minimum(chances * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, chances - came_true)).sum() / len(labels))


def auc(labels: np.ndarray, probabilities: np.ndarray) -> float | None:
    """With more classes, the mean of each one that occurs against the rest. None for one class."""
    from sklearn.metrics import roc_auc_score  # slow to import

    if len(present := np.unique(labels)) < 2:
        return None
    if probabilities.ndim == 1:
        return float(roc_auc_score(labels, probabilities))
    return float(np.mean([roc_auc_score(labels == n, probabilities[:, n]) for n in present]))


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """A 95% interval that is also right for few events and for shares near 1."""
    from scipy.stats import binomtest  # slow to import

    low, high = binomtest(round(share * count), count).proportion_ci(method="wilson")
    return float(low), float(high)


def summarize(
    labels: np.ndarray,
    probabilities: np.ndarray,
    threshold: float = THRESHOLD,
    classes: Sequence[str] = RUMOR_CLASSES,
) -> dict[str, Any]:
    """The scores that `train` and `evaluate` show."""
    if class_count(probabilities) != len(classes):
        raise ValueError(f"scores of the shape {probabilities.shape} are not of {classes}")
    counts = confusion(labels, decide(probabilities, threshold), len(classes))
    scores = {metric: float(score(metric, counts)) for metric in METRICS}
    shared = {
        "accuracy_interval": list(wilson_interval(scores["accuracy"], len(labels))),
        "majority_accuracy": float(counts.sum(axis=1).max() / len(labels)),
        "auc": auc(labels, probabilities),
        "calibration_error": calibration_error(labels, probabilities),
    }
    if len(classes) == 2:
        cells = ("true_negative", "false_positive", "false_negative", "true_positive")
        named = dict(zip(cells, counts.ravel().tolist(), strict=True))
        return {
            "events": len(labels),
            **scores,
            **shared,
            "threshold": float(np.mean(threshold)),
            "confusion": named,
        }
    return {
        "events": len(labels),
        "classes": list(classes),
        "accuracy": scores["accuracy"],
        "macro_f1": scores["macro_f1"],
        "f1_by_class": {name: float(score("f1", counts, n)) for n, name in enumerate(classes)},
        **shared,
        "confusion": counts.tolist(),
    }
