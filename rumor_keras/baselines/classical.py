"""Baselines without a network. They do not stop early, so they learn from validation events too."""

import threading
import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from rumor_keras.corpus import Corpus
from rumor_keras.errors import InputError
from rumor_keras.learner import Learner, NoSettings, Schedule, TrainingData
from rumor_keras.text.channels import Channel

# liblinear has one random generator for the whole process, so two fits at once would not repeat.
_ONE_FIT_AT_A_TIME = threading.Lock()


def fit_quietly(estimator: Any, features: Any, labels: np.ndarray, **options: Any) -> Any:
    if not features.shape[1]:
        raise InputError("the training posts hold no text to learn from")
    with _ONE_FIT_AT_A_TIME, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return estimator.fit(features, labels, **options)


class Majority(Learner[NoSettings]):
    reads_replies = False

    def fit(self, data: TrainingData, schedule: Schedule) -> None:
        self._log_odds = logit(data.corpus.labels.mean())

    def log_odds(self, corpus: Corpus) -> np.ndarray:
        return np.full(len(corpus), self._log_odds)


@dataclass(frozen=True)
class TfidfSVMConfig:
    balanced: bool = False  # weigh the two classes equally


class TfidfSVM(Learner[TfidfSVMConfig]):
    """The strongest plain baseline: a linear SVM on the source's n-grams and the replies' words."""

    config_class = TfidfSVMConfig

    def fit(self, data: TrainingData, schedule: Schedule) -> None:
        channels = [Channel("source", "characters", 1, 2)]
        if self.language == "en":
            channels = [Channel("source", "words", 1, 2), Channel("source", "characters", 2, 5)]
        if data.corpus.has_replies:
            channels.append(Channel("replies", "words"))
        self._tfidfs, blocks = {}, []
        for channel in channels:
            self._tfidfs[channel], known = channel.fit_known(data.corpus, self.language)
            blocks.append(self._tfidfs[channel].weigh(known.counts))
        class_weight = "balanced" if self.config.balanced else None
        svm = LinearSVC(class_weight=class_weight, random_state=self.seed)
        self._svm = fit_quietly(svm, sparse.hstack(blocks, format="csr"), data.corpus.labels)

    def _features(self, corpus: Corpus) -> sparse.csr_array:
        blocks = [
            tfidf.weigh(channel.known(tfidf, corpus, self.language).counts)
            for channel, tfidf in self._tfidfs.items()
        ]
        return sparse.hstack(blocks, format="csr")

    def log_odds(self, corpus: Corpus) -> np.ndarray:
        """The margin: its sign is the decision, but it is not calibrated."""
        return self._svm.decision_function(self._features(corpus))


@dataclass(frozen=True)
class ClassicalConfig:
    classifier: Literal["naive-bayes", "svm", "logistic-regression", "decision-tree"] = "svm"
    vectorizer: Literal["tfidf", "counts"] = "tfidf"


class Classical(Learner[ClassicalConfig]):
    """The RDNN paper's Table 7: unigrams and bigrams after the nine rules, at default settings."""

    config_class = ClassicalConfig
    reads_replies = False
    channel = Channel("source", "cleaned words", 1, 2)

    def fit(self, data: TrainingData, schedule: Schedule) -> None:
        self._tfidf = self.channel.fit(data.corpus, self.language)
        estimator = {
            "naive-bayes": MultinomialNB(),
            "svm": LinearSVC(random_state=self.seed),
            "logistic-regression": LogisticRegression(max_iter=1000),
            "decision-tree": DecisionTreeClassifier(random_state=self.seed),
        }[self.config.classifier]
        self._estimator = fit_quietly(estimator, self._features(data.corpus), data.corpus.labels)

    def _features(self, corpus: Corpus) -> sparse.csr_array:
        counts = self.channel.known(self._tfidf, corpus, self.language).counts
        return self._tfidf.weigh(counts) if self.config.vectorizer == "tfidf" else counts

    def log_odds(self, corpus: Corpus) -> np.ndarray:
        features = self._features(corpus)
        if hasattr(self._estimator, "decision_function"):
            return self._estimator.decision_function(features)
        return logit(np.clip(self._estimator.predict_proba(features)[:, 1], 1e-6, 1 - 1e-6))
