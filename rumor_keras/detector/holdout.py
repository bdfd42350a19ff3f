"""Trains a detector and scores it on events it never saw, beside two baselines."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.detector.api import Detector
from rumor_keras.evaluation.audit import audit
from rumor_keras.evaluation.metrics import summarize
from rumor_keras.evaluation.splits import Fold, make_folds

BASELINES = ("majority", "tfidf-svm")


class FoldResult(NamedTuple):
    detector: Detector
    probabilities: np.ndarray  # of the fold's test events
    fit_seconds: float


def fit_folds(
    new_detector: Callable[[], Detector],
    corpus: Corpus,
    folds: list[Fold],
    hours: float | None = None,
) -> Iterator[FoldResult]:
    """Fit a new detector on each fold's known events, and let it score that fold's test events."""
    for fold in folds:
        started = time.perf_counter()
        detector = new_detector().fit(corpus.take(fold.known), held_out=fold.held_out)
        seconds = time.perf_counter() - started
        yield FoldResult(detector, detector.predict(corpus.take(fold.test), hours), seconds)


def train_and_score(
    new_detector: Callable[[], Detector], corpus: Corpus, split: str, seed: int
) -> tuple[Detector, dict[str, Any]]:
    """Under a split with several folds, the detector that is returned learns from every event."""
    folds = make_folds(corpus, split, seed)
    detector, scores = _across_folds(new_detector, corpus, folds)
    if len(folds) > 1:
        detector = new_detector().fit(corpus)
    language = detector.fitted.learner.language
    baselines = {
        name: _across_folds(partial(Detector, name, language=language), corpus, folds)[1]
        for name in BASELINES
    }
    return detector, {
        "data": corpus.name,
        "model": detector.fitted.name,
        "language": language,
        "split": split,
        "seed": seed,
        "epochs": len(detector.history["loss"]),
        "training_events": len(detector.fitted.source_hashes),
        **scores,
        "baselines": {
            name: {key: baseline[key] for key in ("accuracy", "accuracy_interval", "f1")}
            for name, baseline in baselines.items()
        },
        "findings": audit(corpus).findings,
    }


def _across_folds(
    new_detector: Callable[[], Detector], corpus: Corpus, folds: list[Fold]
) -> tuple[Detector, dict[str, Any]]:
    probabilities = []
    for result in fit_folds(new_detector, corpus, folds):
        probabilities.append(result.probabilities)
    tested = np.concatenate([fold.test for fold in folds])
    return result.detector, summarize(corpus.labels[tested], np.concatenate(probabilities))
