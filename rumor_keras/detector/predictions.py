"""A detector's probabilities for labelled events, with all replies and at each deadline."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.pipeline.filters import has_reply_times

if TYPE_CHECKING:
    from rumor_keras.detector.api import Detector

DEADLINES: tuple[float, ...] = (0, 1, 4, 12, 24, 48)


@dataclass(frozen=True)
class Predictions:
    """`by_deadline` has the probabilities after so many hours, and last, `probabilities`.

    `history` is that of the detector that gave them, or of the last fold's.
    """

    corpus: Corpus
    probabilities: np.ndarray
    history: dict[str, list[float]]
    by_deadline: dict[float | None, np.ndarray] = field(default_factory=dict)


def has_deadlines(detector: "Detector", corpus: Corpus) -> bool:
    return detector.fitted.learner.reads_replies and has_reply_times(corpus)


def predictions_of(detector: "Detector", corpus: Corpus, hours: float | None = None) -> Predictions:
    probabilities = detector.predict(corpus, hours)
    if not has_deadlines(detector, corpus):
        return Predictions(corpus, probabilities, detector.history)
    early = [(h, detector.predict(corpus, h)) for h in DEADLINES if hours is None or h < hours]
    every = dict([*early, (hours, probabilities)])
    return Predictions(corpus, probabilities, detector.history, every)
