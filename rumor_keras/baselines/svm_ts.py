"""SVM-TS (Ma et al., 2015): content and user features over time slices, with their slopes."""

from typing import Self

import numpy as np
import pyarrow.compute as pc
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.extmath import randomized_svd

from rumor_keras.baselines.classical import fit_quietly
from rumor_keras.corpus import Corpus
from rumor_keras.learner import Learner, NoSettings, Schedule, TrainingData
from rumor_keras.text.channels import Channel

SLICES = 20
TOPICS = 18
_PENALTIES = (0.001, 0.01, 0.1, 1.0)
# The share of posts that match each pattern is a content feature.
_CUES = {
    "link": r"https?://",
    "mention": "@",
    "hashtag": "#",
    "question": "[?？]",
    "questions": "[?？]{2}",
    "exclamation": "[!！]",
    "exclamations": "[!！]{2}",
    "emoticon": r"\[[^\[\]]{1,6}\]|\p{So}|[:;]-?[()DP]",
    "first person": r"我|\b(?:i|we|my|our)\b",
    "positive": r"好|赞|爱|喜欢|支持|感动|加油|哈哈|\b(?:good|great|love|thanks?|hope|nice)\b",
    "negative": r"怒|恨|坏|可怕|恶心|悲|惨|死|\b(?:bad|sad|awful|hate|terrible|dead)\b",
    "doubt": r"谣|假|真的吗|求证|证实|不实|\b(?:fake|false|hoax|rumou?r|really|source)\b",
    "empty": r"^\s*$",
}

# The matrix of all pairs of events then takes 290 MB.
_MOST_EVENTS_FOR_KERNEL = 6000
_HARD_MARGIN = 1e9  # a penalty so large that no event may lie inside the margin
_SHORTEST_LIFETIME = 1e-9  # avoids a division by zero for an event with one post


class _LinearSVM(ClassifierMixin, BaseEstimator):
    """`LinearSVC`'s squared hinge loss, as a hard margin on a kernel with a raised diagonal.

    The time slices are nearly collinear. On them libsvm is several times quicker than liblinear,
    which does not reach the optimum in its 1,000 steps.
    """

    def __init__(self, penalty: float) -> None:
        self.penalty = penalty

    def fit(self, features: np.ndarray, labels: np.ndarray) -> Self:
        if len(features) > _MOST_EVENTS_FOR_KERNEL:
            svm = LinearSVC(C=self.penalty, dual=False).fit(features, labels)
            self.weights_ = svm.coef_[0]
        else:
            kernel = features @ features.T
            kernel[np.diag_indices_from(kernel)] += 1 / (2 * self.penalty)
            svm = SVC(C=_HARD_MARGIN, kernel="precomputed").fit(kernel, labels)
            self.weights_ = svm.dual_coef_[0] @ features[svm.support_]
        self.offset_ = svm.intercept_[0]
        return self

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights_ + self.offset_

    def predict(self, features: np.ndarray) -> np.ndarray:
        return (self.decision_function(features) > 0).astype(int)


class SVMTS(Learner[NoSettings]):
    words = Channel("all", "words", min_documents=2, size=20_000)

    def fit(self, data: TrainingData, schedule: Schedule) -> None:
        corpus, held_out = data.corpus, data.held_out
        self._tfidf = self.words.fit(corpus, self.language)
        documents = self._tfidf.transform(self.words.counts(corpus, self.language))
        self._topics = np.zeros((0, 0), np.float32)
        if len(self._tfidf):
            self._topics = randomized_svd(documents, TOPICS, random_state=self.seed)[2].T
        features, labels = self._features(corpus), corpus.labels

        def validation_accuracy(penalty: float) -> float:
            svm = fit_quietly(self._svm(penalty), features[~held_out], labels[~held_out])
            return svm.score(features[held_out], labels[held_out])

        penalty = max(_PENALTIES, key=validation_accuracy)
        self._fitted = fit_quietly(self._svm(penalty), features, labels)

    def log_odds(self, corpus: Corpus) -> np.ndarray:
        return self._fitted.decision_function(self._features(corpus))

    def _svm(self, penalty: float) -> Pipeline:
        # An unknown follower count becomes the mean, so that being unknown tells nothing.
        imputer = SimpleImputer(keep_empty_features=True)
        return make_pipeline(imputer, StandardScaler(), _LinearSVM(penalty))

    def _features(self, corpus: Corpus) -> np.ndarray:
        """For each slice, means over the posts up to its end; then each one's change."""
        cells = corpus.posts.rows() * SLICES + _slice_of_posts(corpus)
        cell_count = len(corpus) * SLICES

        def running(sums: np.ndarray) -> np.ndarray:
            return sums.reshape(len(corpus), SLICES, -1).cumsum(axis=1)

        ones = np.ones(len(cells), np.float32)
        uses = sparse.csr_array((ones, (cells, corpus.text_ids)), (cell_count, len(corpus.texts)))
        posts = running(np.bincount(cells, minlength=cell_count))
        content = running(uses @ self._text_features(corpus)) / posts
        known = np.isfinite(corpus.followers)
        reach = running(np.bincount(cells[known], np.log1p(corpus.followers[known]), cell_count))
        users = running(np.bincount(cells[known], minlength=cell_count))
        followers = reach / np.where(users > 0, users, np.nan)
        series = np.concatenate([content, followers, np.log(posts)], axis=2)
        return np.concatenate([series, np.diff(series, axis=1)], axis=1).reshape(len(corpus), -1)

    def _text_features(self, corpus: Corpus) -> np.ndarray:
        texts = pc.utf8_lower(corpus.texts.strings)
        cues = [pc.match_substring_regex(texts, pattern) for pattern in _CUES.values()]
        columns = [c.to_numpy(zero_copy_only=False) for c in (*cues, pc.utf8_length(texts))]
        words = self._tfidf.transform(self.words.text_counts(corpus.texts, self.language))
        return np.hstack([np.array(columns, np.float32).T, words @ self._topics])


def _slice_of_posts(corpus: Corpus) -> np.ndarray:
    """Equal spans of each event's lifetime, or of its posts' order where times are unknown."""
    hours, events = corpus.hours, corpus.posts.rows()
    untimed = np.bincount(events, np.isnan(hours))[events] > 0
    ages = np.where(untimed, corpus.posts.positions(), np.maximum(hours, 0))
    lifetimes = np.maximum(np.maximum.reduceat(ages, corpus.source_posts), _SHORTEST_LIFETIME)
    return np.minimum(ages / lifetimes[events] * SLICES, SLICES - 1).astype(np.int64)
