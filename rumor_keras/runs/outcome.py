"""The results of one setting over its seeds, as figures with intervals."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rumor_keras.evaluation.intervals import Difference, Estimate, Predictions, Resamples
from rumor_keras.evaluation.metrics import calibration_error
from rumor_keras.runs.result import Result


class Outcome:
    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results
        self.predictions = [
            Predictions(np.array(r.units), np.array(r.labels), np.array(r.probabilities))
            for r in results
        ]

    @cached_property
    def _resamples(self) -> Resamples:
        return Resamples(self.predictions)

    def score(self, metric: str = "accuracy") -> Estimate:
        return self._resamples.estimate(metric)

    def minus(self, other: "Outcome", metric: str = "accuracy") -> Difference:
        return self._resamples.minus(other._resamples, metric)

    @property
    def calibration_error(self) -> float:
        """Over the test events of all seeds together."""
        _, labels, probabilities = map(np.concatenate, zip(*self.predictions, strict=True))
        return calibration_error(labels, probabilities)

    def note(self, name: str) -> float:
        """The mean over seeds and folds."""
        return float(np.mean([fold.get(name, 0) for r in self.results for fold in r.notes]))

    @property
    def training_seconds(self) -> float:
        """Without word vectors, which the first run of a grid fits for all."""
        return self.note("fit_seconds") - self.note("vector_seconds")

    @property
    def losses(self) -> list[float]:
        """The first seed's training loss, by epoch."""
        return self.results[0].histories[0].get("loss", [])


def best(outcomes: Sequence[Outcome], metric: str = "accuracy") -> Outcome:
    return max(outcomes, key=lambda outcome: outcome.score(metric).value)
