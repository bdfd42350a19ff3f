"""Trains a detector and scores it on events it never saw, beside two baselines."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.detector.api import Detector
from rumor_keras.evaluation.audit import audit
from rumor_keras.evaluation.metrics import summarize
from rumor_keras.evaluation.splits import Fold, make_folds

BASELINES = ("majority", "tfidf-svm")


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
    for fold in folds:
        detector = new_detector().fit(corpus.take(fold.known), held_out=fold.held_out)
        probabilities.append(detector.predict(corpus.take(fold.test)))
    tested = np.concatenate([fold.test for fold in folds])
    return detector, summarize(corpus.labels[tested], np.concatenate(probabilities))
