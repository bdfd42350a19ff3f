"""95% intervals for scores, and for paired differences, by the bootstrap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rumor_keras.evaluation.metrics import outcomes, score

DRAWS = 1000
METHOD = (
    f"Brackets: 95% interval from {DRAWS:,} bootstrap draws of the test events (threads on one "
    "rumor together) and of the seeds; with one seed it leaves out the luck of training. "
    "Differences are paired."
)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


class Difference(Estimate):
    def __str__(self) -> str:
        return f"{self.value:+.3f} [{self.low:+.3f}, {self.high:+.3f}]"


class Predictions(NamedTuple):
    """One seed's test events. Those with equal `units` are drawn together, in every seed."""

    units: np.ndarray
    labels: np.ndarray
    probabilities: np.ndarray


class Resamples:
    """Confusion counts for each seed: first as they are, then in each bootstrap draw."""

    def __init__(self, seeds: Sequence[Predictions]) -> None:
        self._tested = np.concatenate([seed.units for seed in seeds])
        units = np.unique(self._tested)
        counts = np.zeros((len(units), len(seeds), 4))
        for number, seed in enumerate(seeds):
            rows = np.searchsorted(units, seed.units)
            np.add.at(counts[:, number], rows, outcomes(seed.labels, seed.probabilities))
        # The generator starts alike for every model, which is what pairs the draws.
        rng = np.random.default_rng(0)
        table, drawn = counts.reshape(len(units), -1), [counts.sum(axis=0)]
        for picks in rng.integers(len(seeds), size=(DRAWS, len(seeds))):
            weights = np.bincount(rng.integers(len(units), size=len(units)), minlength=len(units))
            drawn.append((weights @ table).reshape(-1, 4)[picks])
        self._counts = np.array(drawn)

    def estimate(self, metric: str) -> Estimate:
        """The mean over the seeds."""
        return Estimate(*_value_and_bounds(self._scores(metric)))

    def minus(self, other: "Resamples", metric: str) -> Difference:
        if not np.array_equal(self._tested, other._tested):
            raise ValueError("a paired difference needs the same test events on both sides")
        return Difference(*_value_and_bounds(self._scores(metric) - other._scores(metric)))

    def _scores(self, metric: str) -> np.ndarray:
        return score(metric, self._counts).mean(axis=1)


def _value_and_bounds(scores: np.ndarray) -> list[float]:
    return [float(scores[0]), *np.quantile(scores[1:], [0.025, 0.975]).tolist()]
