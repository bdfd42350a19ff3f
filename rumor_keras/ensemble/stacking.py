"""Cross-validates the paths within the training events, and fits their blend to the result."""

import importlib
from collections.abc import Sequence
from concurrent.futures import Executor, Future

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.ensemble.blend import Blend, HeldOut, fit_blend
from rumor_keras.ensemble.encoder_path import EncoderTrainer
from rumor_keras.ensemble.folds import InnerFold, has_topics, random_folds, story_folds
from rumor_keras.ensemble.linear_path import LinearTrainer
from rumor_keras.text.channels import Channel
from rumor_keras.text.duplicates import near_duplicate_groups, story_groups
from rumor_keras.utils.console import progress

NGRAMS, ENCODER = "n-grams", "encoder"
_STORY_WORDS = Channel("source", "cleaned words", normalize=True)


def import_solvers() -> None:
    """Call this before threads fit. Two that import one package at once can leave it half made."""
    for module in ("scipy.optimize", "sklearn.cluster", "rumor_keras.baselines.classical"):
        importlib.import_module(module)


def cross_fit(
    corpus: Corpus,
    language: str,
    on_ngrams: LinearTrainer,
    on_vectors: EncoderTrainer | None,
    caution: bool,
    seed: int,
    pool: Executor,
) -> tuple[Blend, np.ndarray]:
    """The blend, and the log-odds that it gives each event from paths that had not seen it."""

    def predict(fold: InnerFold) -> HeldOut:
        ngrams, familiarity = on_ngrams.predict(*fold)
        encoded = {ENCODER: on_vectors.predict(*fold)} if on_vectors else {}
        return HeldOut(fold.test, {NGRAMS: ngrams, **encoded}, familiarity)

    groups = story_groups(corpus, near_duplicate_groups(corpus))
    at_random = [pool.submit(predict, fold) for fold in random_folds(corpus.labels, groups, seed)]
    by_story = []
    if caution:
        words = _STORY_WORDS.counts(corpus, language).matrix
        by_story = [pool.submit(predict, fold) for fold in story_folds(corpus, groups, words, seed)]
    with progress("Cross-validating", len(at_random) + len(by_story)) as advance:
        for fold in (*at_random, *by_story):
            fold.result()
            advance(1)
    random, stories = _joined(at_random), _joined(by_story) if by_story else None
    blend = fit_blend(corpus.labels, groups, random, stories, has_topics(corpus))
    return blend, blend.log_odds(random)[np.argsort(random.events)]


def _joined(folds: Sequence[Future[HeldOut]]) -> HeldOut:
    events, margins, familiarity = zip(*(fold.result() for fold in folds), strict=True)
    by_path = {path: np.concatenate([its[path] for its in margins]) for path in margins[0]}
    return HeldOut(np.concatenate(events), by_path, np.concatenate(familiarity))
