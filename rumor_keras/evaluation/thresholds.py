"""Chooses a threshold from held-out scores: for the best macro-F1, or a precision or recall."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, expit

from rumor_keras.errors import InputError
from rumor_keras.evaluation.calibration import fit_calibration
from rumor_keras.evaluation.metrics import THRESHOLD, as_labels_and_scores, score

# The goal must hold with this confidence, so fewer scores give a wider safety margin.
CONFIDENCE = 0.9
_BELOW_ALL = 1e-9  # so that the loosest cut also flags a score of 0
_FEW_EVENTS = 5  # with this many of the rarer class, the best threshold is moved half way to 0.5


class Threshold(NamedTuple):
    """An event is a rumor if its probability is above `value`.

    `precision` and `recall` are what that threshold gave on the `events` that it was chosen on.
    """

    value: float
    precision: float
    recall: float
    events: int


def find_threshold(
    labels: Any, scores: Any, *, precision: float | None = None, recall: float | None = None
) -> Threshold:
    """The threshold that reaches one goal with 90% confidence, and loses least on the other.

    Args:
        labels: 1 for a rumor and 0 for any other event.
        scores: The probability of rumor, from a model that did not train on these events.
        precision: The least share of the flagged events that should be rumors.
        recall: The least share of the rumors that should be flagged.

    >>> labels, scores = [0] * 50 + [1] * 50, [n / 100 for n in range(100)]
    >>> cut = find_threshold(labels, scores, precision=0.9)
    >>> round(cut.value, 3), round(cut.precision, 2), cut.recall
    (0.475, 0.96, 1.0)
    """
    goals = {
        name: goal
        for name, goal in (("precision", precision), ("recall", recall))
        if goal is not None
    }
    if len(goals) != 1:
        raise InputError("give either a precision or a recall")
    ((name, goal),) = goals.items()
    if not 0 < goal <= 1:
        raise InputError(f"the {name} must be above 0 and at most 1, not {goal}")
    labels, scores = as_labels_and_scores(labels, scores)
    if scores.ndim > 1:
        raise InputError("a threshold needs two classes; with more, the likeliest is the label")
    if not labels.any():
        raise InputError("there is no rumor among these events to choose a threshold by")

    cuts, flagged, found = _cuts(scores, labels)
    trials = flagged if name == "precision" else found[-1]
    # Clopper and Pearson's lower bound.
    least = np.nan_to_num(betaincinv(found, trials - found + 1, 1 - CONFIDENCE))
    reached = np.flatnonzero(least >= goal)
    if not len(reached):
        raise InputError(
            f"a {name} of {goal:g} is out of reach: on {len(labels):,} events that it did not "
            f"train on, this model supports {np.floor(least.max() * 100) / 100:.2f} at most; "
            "ask for less, or train on more posts"
        )
    best = reached[-1] if name == "precision" else reached[0]
    shares = found[best] / flagged[best], found[best] / found[-1]
    return Threshold(float(cuts[best]), float(shares[0]), float(shares[1]), len(labels))


def best_threshold(labels: np.ndarray, log_odds: np.ndarray) -> float:
    """The threshold with the best macro-F1, moved toward 0.5 if the events are few.

    Each event counts as a rumor by its calibrated probability. The labels themselves would let a
    few lucky events choose the threshold.
    """
    rarer = np.bincount(labels, minlength=2).min()
    if not rarer or not np.ptp(log_odds):
        return THRESHOLD
    calibration = fit_calibration(log_odds[None, :, None], labels)
    chances = expit(log_odds * calibration.weights[0] + calibration.offsets[0])
    cuts, flagged, found = _cuts(expit(log_odds), chances)
    missed, false_alarms = found[-1] - found, flagged - found
    counts = np.column_stack([len(labels) - flagged - missed, false_alarms, missed, found])
    best = flagged[score("macro_f1", counts.reshape(-1, 2, 2)).argmax()]
    # It moves by the number of events that it flags, as weak scores may all lie on one side of 0.5.
    at_half = np.sum(log_odds > 0)
    wanted = at_half + (best - at_half) * rarer / (rarer + _FEW_EVENTS)
    return float(cuts[np.abs(flagged - wanted).argmin()])


def _cuts(scores: np.ndarray, rumors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the strictest cut to the loosest: its value, and the events and rumors above it."""
    levels, level_of = np.unique(-scores, return_inverse=True)
    cuts = -(levels + np.append(levels[1:], _BELOW_ALL)) / 2
    return cuts, np.bincount(level_of).cumsum(), np.bincount(level_of, rumors).cumsum()
