"""Stacking: weighs and calibrates the paths (n-grams, encoder) on out-of-fold predictions.

Each path has two classifiers, or heads. The flexible head learns which stories were rumors. The
strongly regularized head generalizes better to a new story. There are two sets of weights for the
heads, one for familiar posts and one for unfamiliar posts, and each post gets a mixture of the two.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

# Gaussian priors for the weights, in log-odds per unit of margin: mean and standard deviation.
_FLEXIBLE_WEIGHT, _FAMILIAR_SPREAD = 4.5, 2.0
_REGULARIZED_WEIGHT, _UNFAMILIAR_SPREAD = 2.5, 1.0
_OFFSET_SPREAD = 1.0
# New stories have more of the rarer class than the folds predict. So for unfamiliar posts, this
# share of the class imbalance is removed from the offset, up to a limit in log-odds.
_REBALANCING, _MOST_REBALANCING = 0.3, 0.25
# t statistics. Below the first, the margins may be chance and get no weight. From the second on,
# they get their full weight. With random labels, t has a standard deviation of about 1.4.
_CHANCE, _CERTAIN = 3.0, 6.0
# A path is kept only if it lowers the mean log loss by this much.
_LEAST_GAIN = 0.001
_LEAST_GROUPS = 10  # with fewer groups of near-duplicates, the t statistic counts events
_LEAST_MARGIN_RANGE = 1e-6


class HeldOut(NamedTuple):
    """Each path's `(events, heads)` margins for the `events`, with the flexible head first."""

    events: np.ndarray
    margins: Mapping[str, np.ndarray]
    familiarity: np.ndarray


def mixing_weights(familiarity: np.ndarray, familiar: float) -> np.ndarray:
    """Each post's share of the familiar and of the unfamiliar weights.

    `familiar` is the familiarity from which on a post is fully familiar. If it is 0, there is only
    one set of weights.
    """
    if not familiar:
        return np.ones((len(familiarity), 1), np.float32)
    share = np.minimum(familiarity / familiar, 1) ** 2
    return np.column_stack([share, 1 - share])


@dataclass(frozen=True)
class Blend:
    """`weights` has `(heads, sets)` for each path that is kept. `offsets` has one per set."""

    weights: Mapping[str, np.ndarray]
    offsets: np.ndarray
    familiar: float = 0.0

    def log_odds(self, held_out: HeldOut) -> np.ndarray:
        sets = self.offsets + sum(held_out.margins[p] @ w for p, w in self.weights.items())
        return (sets * mixing_weights(held_out.familiarity, self.familiar)).sum(axis=1)


def fit_blend(
    labels: np.ndarray,
    groups: np.ndarray,
    random: HeldOut,
    stories: HeldOut | None = None,
    true_stories: bool = False,
) -> Blend:
    """A logistic regression with no negative weight. With no evidence it gives the class share.

    Args:
        labels: The label of every event.
        groups: Equal for near-duplicate events, which count as one piece of evidence.
        random: Predictions from random folds.
        stories: Predictions from folds that hold out whole stories.
        true_stories: Whether those were named topics. Clusters may be kinds of post that the
            model will meet again, so they say nothing about familiar posts.
    """
    prior = float(logit(labels.mean()))
    has_two_heads = all(margins.shape[1] == 2 for margins in random.margins.values())
    familiar = float(np.median(random.familiarity)) if has_two_heads else 0.0
    parts = [(random, np.ones(len(random.events)))]
    if stories and familiar:
        unfamiliar = mixing_weights(stories.familiarity, familiar)[:, 1]
        parts.append((stories, np.ones(len(unfamiliar)) if true_stories else unfamiliar))

    def evidence(paths: Sequence[str]) -> float:
        margins = sum(random.margins[path].sum(axis=1) for path in paths)
        return _t_statistic(np.asarray(margins), labels[random.events], groups[random.events])

    paths = [path for path in random.margins if evidence([path]) > _CHANCE]
    if not paths:
        return Blend({}, np.array([prior]))
    blend, loss = _regress(paths, parts, labels, prior, familiar)
    for path in paths[::-1]:  # try to drop the slowest path first
        if others := [other for other in blend.weights if other != path]:
            without, its_loss = _regress(others, parts, labels, prior, familiar)
            if its_loss - loss < _LEAST_GAIN:
                blend, loss = without, its_loss

    offsets = blend.offsets.copy()
    offsets[1:] -= np.clip(_REBALANCING * prior, -_MOST_REBALANCING, _MOST_REBALANCING)
    strongest = max(evidence(list(blend.weights)), *(evidence([path]) for path in blend.weights))
    trust = min((strongest - _CHANCE) / (_CERTAIN - _CHANCE), 1)
    weights = {path: weight * trust for path, weight in blend.weights.items()}
    return Blend(weights, prior + (offsets - prior) * trust, familiar)


def _t_statistic(margins: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> float:
    """The t statistic of the correlation between margins and labels, with one point per group."""
    _, units, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) >= _LEAST_GROUPS:
        margins, labels = (np.bincount(units, values) / sizes for values in (margins, labels))
    if np.ptp(margins) < _LEAST_MARGIN_RANGE or not np.ptp(labels):
        return 0.0
    correlation = np.corrcoef(margins, labels)[0, 1]
    return float(correlation * np.sqrt((len(labels) - 2) / max(1 - correlation**2, 1e-9)))


def _regress(
    paths: Sequence[str],
    parts: Sequence[tuple[HeldOut, np.ndarray]],
    labels: np.ndarray,
    prior: float,
    familiar: float,
) -> tuple[Blend, float]:
    """The blend of these paths, and its mean loss."""
    from scipy.optimize import minimize

    def columns(part: HeldOut) -> np.ndarray:
        terms = np.column_stack([*(part.margins[p] for p in paths), np.ones(len(part.events))])
        sets = mixing_weights(part.familiarity, familiar)
        return (terms[:, :, None] * sets[:, None, :]).reshape(len(terms), -1)

    rows = np.concatenate([columns(part) for part, _ in parts])
    signs = np.concatenate([2.0 * labels[part.events] - 1 for part, _ in parts])
    importance = np.concatenate([weights for _, weights in parts])
    heads, sets = parts[0][0].margins[paths[0]].shape[1], 2 if familiar else 1
    expected = np.zeros((len(paths) * heads + 1, sets))
    expected[:-1:heads, 0] = _FLEXIBLE_WEIGHT / len(paths)
    expected[-2, 1:] = _REGULARIZED_WEIGHT
    spreads = np.tile([_FAMILIAR_SPREAD, _UNFAMILIAR_SPREAD][:sets], (len(expected), 1))
    spreads[-1] = _OFFSET_SPREAD

    def loss(point: np.ndarray) -> float:
        return importance @ np.logaddexp(0, -signs * (rows @ point + prior))

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        distance = (point - expected.ravel()) / spreads.ravel()
        errors = -importance * signs * expit(-signs * (rows @ point + prior))
        return loss(point) + distance @ distance / 2, errors @ rows + distance / spreads.ravel()

    bounds = [(0, None)] * (expected.size - sets) + [(None, None)] * sets
    best = minimize(cost, expected.ravel(), jac=True, method="L-BFGS-B", bounds=bounds).x
    table = best.reshape(expected.shape)
    weights = dict(zip(paths, np.split(table[:-1], len(paths)), strict=True))
    return Blend(weights, table[-1] + prior, familiar), loss(best) / importance.sum()
