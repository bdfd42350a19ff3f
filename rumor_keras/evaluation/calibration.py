"""Turns classifiers' margins into log-odds: Platt scaling, or with several classifiers, stacking.

It is a logistic regression with one positive weight for each classifier, shared by all classes.
scikit-learn's allows a negative weight, which on a few labels would turn the ranking upside down.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

_LEAST_WEIGHT = 0.01
# Gaussian priors, for the weights and for the offsets from the classes' shares.
_USUAL_WEIGHT, _WEIGHT_SPREAD, _OFFSET_SPREAD = 1.0, 2.0, 1.0


class Calibration(NamedTuple):
    """The log-odds are `weights @ margins + offsets`.

    `gain` is how much likelier this makes the labels than their shares do, in nats over all events.
    """

    weights: np.ndarray
    offsets: np.ndarray
    gain: float


def class_log_odds(labels: np.ndarray, outputs: int) -> np.ndarray:
    """The log-odds of a model that knows only the share of each class."""
    logs = np.log(np.bincount(labels, minlength=max(outputs, 2)) / len(labels))
    return logs[1:] - logs[0] if outputs == 1 else logs


def fit_calibration(
    margins: np.ndarray, labels: np.ndarray, importance: np.ndarray | None = None
) -> Calibration:
    """`margins` is `(classifiers, events, outputs)`, with one output for two classes."""
    from scipy.optimize import minimize  # slow to import

    classifiers, events, outputs = margins.shape
    importance = np.ones(events) if importance is None else importance
    truth = np.eye(max(outputs, 2))[labels]
    shares = class_log_odds(labels, outputs)
    usual = np.append(np.full(classifiers, _USUAL_WEIGHT), shares)
    spreads = np.repeat([_WEIGHT_SPREAD, _OFFSET_SPREAD], [classifiers, outputs])

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = np.tensordot(point[:classifiers], margins, 1) + point[classifiers:]
        logs = log_softmax(np.pad(log_odds, [(0, 0), (outputs == 1, 0)]), axis=1)
        errors = ((np.exp(logs) - truth) * importance[:, None])[:, -outputs:]
        gradient = np.append(np.tensordot(margins, errors), errors.sum(axis=0))
        return -importance @ logs[np.arange(events), labels], gradient

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        (value, gradient), distance = loss(point), (point - usual) / spreads
        return value + distance @ distance / 2, gradient + distance / spreads

    bounds = [(_LEAST_WEIGHT, None)] * classifiers + [(None, None)] * outputs
    best = minimize(cost, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
    gain = loss(np.append(np.zeros(classifiers), shares))[0] - loss(best)[0]
    return Calibration(best[:classifiers], best[classifiers:], float(gain))
