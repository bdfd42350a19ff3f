"""Folds within the training events, whose predictions weigh and calibrate the paths."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rumor_keras.corpus import Corpus

FOLDS = 3
_LEAST_EVENTS = 100  # with fewer, clusters of posts are not stories
_LEAST_OF_A_CLASS = 5
_CLUSTER_DIMENSIONS = 10
_CLUSTER_MIN_DOCUMENTS = 5


class InnerFold(NamedTuple):
    """Positions of events."""

    train: np.ndarray
    test: np.ndarray


def random_folds(labels: np.ndarray, groups: np.ndarray, seed: int) -> list[InnerFold]:
    """Test each event once, and keep each group whole unless that leaves a fold one class."""
    rng = np.random.default_rng(seed)
    for units in (groups, np.arange(len(labels))):
        sizes = np.bincount(units)
        mostly_rumors = np.bincount(units, labels) > sizes / 2
        order = np.lexsort((rng.random(len(sizes)), -sizes, mostly_rumors))
        folds = _folds(np.argsort(order)[units] % FOLDS)
        if all(len(set(labels[fold.train])) == 2 for fold in folds):
            break
    return folds


def has_topics(corpus: Corpus) -> bool:
    return len(set(corpus.topics) - {""}) > 1


def story_folds(
    corpus: Corpus, groups: np.ndarray, words: sparse.csr_array, seed: int
) -> list[InnerFold]:
    """Hold out whole topics or, if there are none, clusters of posts with similar `words`."""
    if len(corpus) < _LEAST_EVENTS:
        return []
    stories = corpus.topics if has_topics(corpus) else _clusters(words, seed)
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    _, stories, sizes = np.unique(stories[first][group], return_inverse=True, return_counts=True)
    numbers, filled = np.zeros(len(sizes), int), np.zeros(FOLDS)
    for story in np.argsort(-sizes, kind="stable"):
        numbers[story] = filled.argmin()
        filled[numbers[story]] += sizes[story]
    return [
        fold
        for fold in _folds(numbers[stories])
        if np.bincount(corpus.labels[fold.train], minlength=2).min() >= _LEAST_OF_A_CLASS
    ]


def _folds(numbers: np.ndarray) -> list[InnerFold]:
    return [
        InnerFold(np.flatnonzero(numbers != number), np.flatnonzero(numbers == number))
        for number in np.unique(numbers)
    ]


def _clusters(words: sparse.csr_array, seed: int) -> np.ndarray:
    """K-means on the main directions of the words' IDF (LSA), which follow the stories."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    frequencies = np.bincount(words.indices, minlength=words.shape[1])
    common = np.flatnonzero(frequencies >= _CLUSTER_MIN_DOCUMENTS)
    if len(common) <= _CLUSTER_DIMENSIONS:
        return np.zeros(words.shape[0])
    rows = words[:, common]
    rows.data = np.log((1 + rows.shape[0]) / frequencies[common])[rows.indices]
    left, sizes, _ = randomized_svd(
        normalize(rows), _CLUSTER_DIMENSIONS, n_iter=3, random_state=seed
    )
    points = normalize(left * sizes)
    if len(np.unique(points.round(6), axis=0)) < FOLDS:
        return np.zeros(words.shape[0])
    return KMeans(FOLDS, n_init=1, random_state=seed).fit_predict(points)
