"""Trains a detector and scores it on events it never saw, beside two baselines."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.detector.api import Detector
from rumor_keras.detector.predictions import DEADLINES, Predictions, has_deadlines
from rumor_keras.ensemble.learner import PlusLearner
from rumor_keras.evaluation.audit import audit
from rumor_keras.evaluation.metrics import summarize
from rumor_keras.evaluation.splits import Fold, make_folds
from rumor_keras.text.channels import is_large
from rumor_keras.text.tokenizers import detect_language
from rumor_keras.utils.threads import thread_pool

BASELINES = ("majority", "tfidf-svm")
DEFAULT_SPLIT = "grouped"
_SIGNIFICANCE = 0.05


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
    new_detector: Callable[..., Detector],
    corpus: Corpus,
    split: str | None,
    seed: int,
    by_deadline: bool = False,
) -> tuple[Detector, dict[str, Any], Predictions]:
    """The detector, its scores and the held-out predictions behind them.

    With no `split`, or one with several folds, the detector learns from every event.
    `new_detector` takes settings that replace its own.
    """
    folds = make_folds(corpus, split or DEFAULT_SPLIT, seed)
    language = new_detector().language or detect_language(corpus)
    checks: Callable[[], Any] = partial(_baselines_and_findings, corpus, folds, language)
    on_all = None
    with thread_pool(1) as beside:
        if split is None or len(folds) > 1:
            # First, so that the held-out posts' encodings are in the cache when they are scored.
            on_all = new_detector().fit(corpus)
            if isinstance(learner := on_all.fitted.learner, PlusLearner):
                # The model that is scored gets the same encoder as the model that is saved.
                new_detector = partial(new_detector, encoder=learner.config.encoder)
            # Only now, when that fit has imported its libraries, and only if memory is plenty.
            if not is_large(corpus.texts):
                checks = beside.submit(checks).result
        last, held_out = _across_folds(new_detector, corpus, folds, by_deadline)
        baselines, findings = checks()
    scores = _scores(held_out)
    detector = on_all or last
    learner = detector.fitted.learner
    ours = _paths(learner) if isinstance(learner, PlusLearner) else {}
    scores = {
        "data": corpus.name,
        "model": detector.fitted.name,
        "language": learner.language,
        "split": split or DEFAULT_SPLIT,
        "seed": seed,
        "epochs": len(detector.history["loss"]),
        "training_events": len(detector.fitted.source_hashes),
        "trained_on_held_out": on_all is not None,
        **ours,
        **scores,
        "beats_majority": ours.get("paths") != [] and _beats(scores, baselines["majority"]),
        "baselines": {
            name: {key: baseline[key] for key in ("accuracy", "accuracy_interval", "f1")}
            for name, baseline in baselines.items()
        },
        "findings": findings,
    }
    return detector, scores, held_out


def _baselines_and_findings(
    corpus: Corpus, folds: list[Fold], language: str
) -> tuple[dict[str, dict[str, Any]], list[str]]:
    scores = {
        name: _scores(_across_folds(partial(Detector, name, language=language), corpus, folds)[1])
        for name in BASELINES
    }
    return scores, audit(corpus).findings


def _paths(learner: PlusLearner) -> dict[str, Any]:
    encoder = learner.config.encoder
    return {"paths": learner.paths, "encoder": None if encoder == "none" else encoder}


def _beats(scores: dict[str, Any], majority: dict[str, Any]) -> bool:
    """More accurate, with answers that follow the labels beyond chance (Fisher's exact test)."""
    from scipy.stats import fisher_exact

    table = np.reshape(list(scores["confusion"].values()), (2, 2))
    by_chance = fisher_exact(table, alternative="greater").pvalue
    return bool(scores["accuracy"] > majority["accuracy"] and by_chance < _SIGNIFICANCE)


def _scores(predictions: Predictions) -> dict[str, Any]:
    return summarize(predictions.corpus.labels, predictions.probabilities)


def _across_folds(
    new_detector: Callable[[], Detector],
    corpus: Corpus,
    folds: list[Fold],
    by_deadline: bool = False,
) -> tuple[Detector, Predictions]:
    """The last fold's detector, and every fold's predictions, in the corpus's order."""
    tested = np.sort(np.concatenate([fold.test for fold in folds]))
    found: dict[float | None, np.ndarray] = defaultdict(lambda: np.zeros(len(corpus)))
    for fold, (detector, probabilities, _) in zip(
        folds, fit_folds(new_detector, corpus, folds), strict=True
    ):
        test = corpus.take(fold.test)
        for hours in DEADLINES if by_deadline and has_deadlines(detector, corpus) else ():
            found[hours][fold.test] = detector.predict(test, hours)
        found[None][fold.test] = probabilities
    columns = {hours: column[tested] for hours, column in found.items()}
    deadlines = columns if len(columns) > 1 else {}
    return detector, Predictions(corpus.take(tested), columns[None], detector.history, deadlines)
