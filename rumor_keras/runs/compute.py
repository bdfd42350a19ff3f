"""Carries out one run."""

import importlib
import time
from functools import partial

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.detector.api import Detector
from rumor_keras.detector.holdout import fit_folds
from rumor_keras.evaluation.duplicates import story_groups
from rumor_keras.evaluation.splits import few_labels_fold, make_folds
from rumor_keras.pipeline import filters
from rumor_keras.runs.result import Result
from rumor_keras.runs.run import Run


def compute(corpus: Corpus, run: Run) -> Result:
    started = time.perf_counter()
    corpus = _visible(corpus, run)
    if run.labelled:
        folds = [few_labels_fold(corpus, run.labelled, run.seed)]
    else:
        folds = make_folds(corpus, run.split, run.seed, run.test_share)
    probabilities, histories, notes = [], [], []
    for fold in fit_folds(partial(_detector, corpus, run), corpus, folds, run.test_hours):
        learner = fold.detector.fitted.learner
        notes.append(learner.notes | {"fit_seconds": fold.fit_seconds})
        histories.append(learner.history)
        probabilities += fold.probabilities.tolist()
    tested = np.concatenate([fold.test for fold in folds])
    return Result(
        run=run.as_json(),
        corpus=corpus.name,
        event_ids=corpus.ids[tested].tolist(),
        units=story_groups(corpus)[tested].tolist(),
        folds=[number for number, fold in enumerate(folds) for _ in fold.test],
        labels=corpus.labels[tested].tolist(),
        probabilities=probabilities,
        histories=histories,
        notes=notes,
        seconds=time.perf_counter() - started,
    )


def _visible(corpus: Corpus, run: Run) -> Corpus:
    if run.sources_only:
        return corpus.sources
    if run.hours is not None:
        corpus = filters.until(corpus, run.hours)
    if run.followers and run.control:
        return filters.as_many_as(corpus, run.followers, run.seed)
    return filters.with_followers(corpus, run.followers) if run.followers else corpus


def _detector(corpus: Corpus, run: Run) -> Detector:
    arguments = {"seed": run.seed, "min_epochs": run.min_epochs, "build": run.build, **run.settings}
    if run.encoder:
        arguments["encoder"] = run.encoder
    if run.leak:
        # By name, so that the DRNN's code does not enter the key of every other model's runs.
        leak = importlib.import_module("rumor_keras.runs.leak")
        return leak.LeakingDetector(corpus, run.model, **arguments)
    return Detector(run.model, **arguments)
