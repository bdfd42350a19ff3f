"""95% intervals for scores and for paired differences, over test events and over seeds.

A mean over seeds is uncertain for two reasons. Each seed has its own luck, in its training and in
its test events; the spread between the seeds shows that, and gets Student's t. The seeds also share
test events, whose luck no number of seeds takes away; the bootstrap shows that.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri, stdtrit

from rumor_keras.evaluation.metrics import confusion, score

DRAWS = 1000
SIGNIFICANCE = 0.05
_SMALLEST_P, _SMALLEST_P_SHOWN = 1e-9, 0.001
METHOD = (
    f"Brackets hold a 95% interval. It joins {DRAWS:,} bootstrap draws of the test events (threads "
    "on one rumor together) with Student's t over the seeds; with one seed it leaves out the luck "
    "of training. Differences are paired, and p is the two-sided p-value of the same test."
)

STORIES_METHOD = (
    "Where each topic is left out in turn, the first figure pools all predictions, and its "
    "interval is for these stories only. The mean over stories counts each alike, and its "
    "interval, Student's t over the stories, allows for how they differ."
)


class Estimate(NamedTuple):
    """A mean over `seeds` seeds, with its interval. Only a `Difference` has a `p_value`.

    If each story was left out in turn, it is of all their events together, and has `stories`.
    """

    value: float
    low: float
    high: float
    seeds: int | None = None
    p_value: float | None = None
    stories: "OverStories | None" = None

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


class Difference(Estimate):
    def __str__(self) -> str:
        interval = f"{self.value:+.3f} [{self.low:+.3f}, {self.high:+.3f}]"
        if self.p_value is None:
            return interval
        if self.p_value < _SMALLEST_P_SHOWN:
            return f"{interval}, p < {_SMALLEST_P_SHOWN}"
        return f"{interval}, p = {self.p_value:.3f}"


class OverStories(NamedTuple):
    """The scores of stories that were each left out in turn, or their paired differences."""

    mean: Estimate
    lowest: float
    highest: float

    @classmethod
    def of(cls, scores: np.ndarray, paired: bool = False) -> Self:
        """From `(seeds, stories)` scores. The interval is Student's t over the stories."""
        each = scores.mean(axis=0)
        value, error = float(each.mean()), each.std(ddof=1) / np.sqrt(len(each))

        def margin(level: float) -> float:
            return float(-stdtrit(len(each) - 1, level / 2) * error)

        mean = (_difference if paired else _estimate)(value, margin, len(scores))
        return cls(mean, float(each.min()), float(each.max()))

    def __str__(self) -> str:
        return f"mean over stories {self.mean}, from {self.lowest:.3f} to {self.highest:.3f}"


class Answers(NamedTuple):
    """One seed's test events. Those with equal `units` are drawn together, in every seed."""

    units: np.ndarray
    labels: np.ndarray
    predicted: np.ndarray


class Resamples:
    """A confusion matrix for each seed: first as it is, then in each bootstrap draw."""

    def __init__(self, seeds: Sequence[Answers], classes: int = 2, draws: int = DRAWS) -> None:
        self._tested = np.concatenate([seed.units for seed in seeds])
        units = np.unique(self._tested)
        places = [np.searchsorted(units, seed.units) for seed in seeds]

        def counts(times_drawn: np.ndarray) -> list[np.ndarray]:
            return [
                confusion(seed.labels, seed.predicted, classes, times_drawn[place])
                for seed, place in zip(seeds, places, strict=True)
            ]

        # The generator starts alike for every model, which is what pairs the draws.
        rng, size = np.random.default_rng(0), len(units)
        drawn = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(draws))
        self._counts = np.array([counts(np.ones(size)), *map(counts, drawn)])

    def estimate(self, metric: str, of_class: int | None = None) -> Estimate:
        """The mean over the seeds."""
        scores = score(metric, self._counts, of_class)
        return _estimate(float(scores[0].mean()), _margin_of_error(scores), len(scores[0]))

    def minus(self, other: "Resamples", metric: str, of_class: int | None = None) -> Difference:
        if not np.array_equal(self._tested, other._tested):
            raise ValueError("a paired difference needs the same test events on both sides")
        gains = score(metric, self._counts, of_class) - score(metric, other._counts, of_class)
        return _difference(float(gains[0].mean()), _margin_of_error(gains), len(gains[0]))


def _estimate(value: float, margin_at: Callable[[float], float], seeds: int) -> Estimate:
    margin = margin_at(SIGNIFICANCE)
    return Estimate(value, max(value - margin, 0.0), min(value + margin, 1.0), seeds)


def _difference(value: float, margin_at: Callable[[float], float], seeds: int) -> Difference:
    margin = margin_at(SIGNIFICANCE)
    low, high = max(value - margin, -1.0), min(value + margin, 1.0)
    return Difference(value, low, high, seeds, _p_value(value, margin_at))


def _margin_of_error(scores: np.ndarray) -> Callable[[float], float]:
    """Half the interval's width, by significance level, for `(1 + draws, seeds)` scores."""
    measured, drawn, seeds = scores[0], scores[1:], scores.shape[1]
    covariance = np.atleast_2d(np.cov(drawn, rowvar=False))

    def margin(level: float) -> float:
        normal = ndtri(level / 2) ** 2
        # Seeds that agree by chance must not make it narrower than the test events alone do.
        square = normal * covariance.mean()
        if seeds > 1:
            shared = max(covariance[~np.eye(seeds, dtype=bool)].mean(), 0)
            own = measured.var(ddof=1) / seeds
            square = max(square, normal * shared + stdtrit(seeds - 1, level / 2) ** 2 * own)
        return float(np.sqrt(max(square, 0)))

    return margin


def _p_value(difference: float, margin_at: Callable[[float], float]) -> float:
    """The level at which the interval just reaches 0."""
    from scipy.optimize import brentq  # slow to import

    if abs(difference) <= margin_at(1 - _SMALLEST_P):
        return 1.0
    if abs(difference) >= margin_at(_SMALLEST_P):
        return _SMALLEST_P
    return brentq(lambda level: margin_at(level) - abs(difference), _SMALLEST_P, 1 - _SMALLEST_P)
