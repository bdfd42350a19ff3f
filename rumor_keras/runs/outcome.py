"""The results of one setting over its seeds, as figures with intervals."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from rumor_keras.evaluation.intervals import Difference, Estimate, Predictions, Resamples
from rumor_keras.evaluation.metrics import calibration_error
from rumor_keras.runs.result import Result
from rumor_keras.runs.run import Run


class Outcome:
    """`results` are those of `run`, one for each seed from 0."""

    def __init__(self, run: Run, results: Sequence[Result]) -> None:
        self.run = run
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
        """The paired difference, over the seeds that both have."""
        seeds = min(len(self.results), len(other.results))
        return self.first(seeds)._resamples.minus(other.first(seeds)._resamples, metric)

    def first(self, seeds: int) -> "Outcome":
        return self if seeds >= len(self.results) else Outcome(self.run, self.results[:seeds])

    @property
    def last_epoch(self) -> "Outcome":
        """For a run with `min_epochs`. The outcome itself is that of the best epoch."""
        last = [replace(r, probabilities=r.last_probabilities) for r in self.results]
        return Outcome(self.run, last)

    @property
    def majority(self) -> "Outcome":
        """Always answering with the class that is commoner among the test events."""
        commoner = float(np.concatenate([r.labels for r in self.results]).mean() > 0.5)
        constant = [replace(r, probabilities=[commoner] * len(r.labels)) for r in self.results]
        return Outcome(self.run, constant)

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

    @property
    def validation_losses(self) -> list[float]:
        """The first seed's validation loss, by epoch."""
        return self.results[0].histories[0].get("val_loss", [])


def best(outcomes: Sequence[Outcome], metric: str = "accuracy") -> Outcome:
    return max(outcomes, key=lambda outcome: outcome.score(metric).value)
