"""The n-gram path: class-balanced linear SVMs on emphasised TF-IDF.

It also says how familiar a post is: the share of its word pairs that are known from training.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from rumor_keras.corpus import Corpus
from rumor_keras.pipeline.channels import Channel, normalized
from rumor_keras.plus.blend import shares
from rumor_keras.text.rules import Lemmas
from rumor_keras.text.tfidf import Tfidf
from rumor_keras.text.tokenizers import lemmas_of

_SHARP_COST, _CAUTIOUS_COST = 1.0, 0.05


class _Known(NamedTuple):
    """For some events: the counts of a channel's known n-grams, and of all its n-grams."""

    counts: sparse.csr_array
    totals: np.ndarray

    def take(self, events: np.ndarray, columns: np.ndarray) -> "_Known":
        return _Known(self.counts[events][:, columns], self.totals[events])


@dataclass(frozen=True)
class LinearFeatures:
    """`channels` maps each channel to the length that its block of a row gets.

    A post with a familiarity of `familiar` or more is wholly familiar; with 0, every post is.
    """

    channels: Mapping[Channel, float]
    language: str
    tfidfs: Sequence[Tfidf]
    familiar: float = 0.0
    lemmas: Lemmas = None

    def __len__(self) -> int:
        return (sum(map(len, self.tfidfs)) + 1) * (2 if self.familiar else 1)

    def rows(self, corpus: Corpus) -> tuple[sparse.csr_array, np.ndarray]:
        """Each event's TF-IDF with a 1 for the bias, and its familiarity from 0 to 1."""
        counts = (channel.counts(corpus, self.language, self.lemmas) for channel in self.channels)
        known = (
            _Known(tfidf.counts(its), its.matrix.sum(axis=1))
            for tfidf, its in zip(self.tfidfs, counts, strict=True)
        )
        return self.weigh(known, len(corpus))

    def weigh(self, known: Iterable[_Known], size: int) -> tuple[sparse.csr_array, np.ndarray]:
        blocks, familiarity = [], np.zeros(size, np.float32)
        for channel, tfidf, (counts, totals) in zip(self.channels, self.tfidfs, known, strict=True):
            blocks.append(tfidf.weigh(counts) * self.channels[channel])
            if channel.unit == "word pairs":
                familiarity = counts.sum(axis=1) / np.maximum(totals, 1)
        ones = sparse.csr_array(np.ones((size, 1), np.float32))
        return sparse.hstack([*blocks, ones], format="csr"), familiarity

    def transform(self, corpus: Corpus) -> tuple[sparse.csr_array, np.ndarray]:
        """The rows once for each side, scaled by its say, and those shares of the say."""
        rows, familiarity = self.rows(corpus)
        say = shares(familiarity, self.familiar)
        return sparse.hstack([sparse.diags_array(s) @ rows for s in say.T], format="csr"), say

    def to_json(self) -> dict[str, Any]:
        blocks = [
            {"channel": vars(channel), "length": length, "tfidf": tfidf.to_json()}
            for (channel, length), tfidf in zip(self.channels.items(), self.tfidfs, strict=True)
        ]
        return {"blocks": blocks, "familiar": self.familiar, "lemmas": self.lemmas}

    @classmethod
    def from_json(cls, state: dict[str, Any], language: str) -> Self:
        channels = {Channel(**block["channel"]): block["length"] for block in state["blocks"]}
        tfidfs = [Tfidf.from_json(block["tfidf"]) for block in state["blocks"]]
        return cls(channels, language, tfidfs, state["familiar"], state.get("lemmas"))


class LinearTrainer:
    """Counts the n-grams once. Each fold takes its vocabulary and weights from its own events.

    `views` weighs differently cut forms of the same events. The first is the whole events.
    """

    def __init__(
        self,
        channels: Mapping[Channel, float],
        views: Mapping[Corpus, float],
        language: str,
        emphasis: bool,
        caution: bool,
        seed: int,
    ) -> None:
        self._channels, self._language = channels, language
        self._emphasis, self._seed = emphasis, seed
        self._costs = [_SHARP_COST, _CAUTIOUS_COST][: 1 + caution]
        self._corpus, self._importance = next(iter(views)), list(views.values())
        self._vocabularies: list[Tfidf] = []
        self._views: list[list[_Known]] = [[] for _ in views]
        for channel in channels:
            for view, known in zip(views, self._views, strict=True):
                counts = channel.counts(view, language)
                if view is self._corpus:
                    self._vocabularies.append(
                        Tfidf.fit(counts, channel.min_documents, channel.size)
                    )
                known.append(
                    _Known(self._vocabularies[-1].counts(counts), counts.matrix.sum(axis=1))
                )

    def predict(self, train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `test` events' margins from each SVM as fitted to `train`, and their familiarity."""
        features, weights, columns = self._fit(train)
        known = (whole.take(test, its) for whole, its in zip(self._views[0], columns, strict=True))
        rows, familiarity = features.weigh(known, len(test))
        return rows @ weights, familiarity

    def finish(self, mix: np.ndarray | None, familiar: float) -> tuple[LinearFeatures, np.ndarray]:
        """Fit the SVMs to every event, and add them up by the `(heads, sides)` weights `mix`.

        With no `mix`, only what measures familiarity is kept.
        """
        if mix is None:
            kept = {
                channel: tfidf
                for channel, tfidf in zip(self._channels, self._vocabularies, strict=True)
                if channel.unit == "word pairs" and familiar
            }
            channels, tfidfs = dict.fromkeys(kept, 0.0), list(kept.values())
            weights = np.zeros((sum(map(len, tfidfs)) + 1, 2 if familiar else 1))
        else:
            features, heads, _ = self._fit(np.arange(len(self._corpus)))
            channels, tfidfs, weights = dict(self._channels), list(features.tfidfs), heads @ mix
        sources = self._corpus.sources
        lemmas = lemmas_of(replace(sources, texts=normalized(sources.texts)))
        return LinearFeatures(channels, self._language, tfidfs, familiar, lemmas), weights

    def _fit(self, events: np.ndarray) -> tuple[LinearFeatures, np.ndarray, list[np.ndarray]]:
        """Also gives the columns of each channel that these events know."""
        from sklearn.svm import LinearSVC  # slow to import, and prediction does not need it

        from rumor_keras.baselines.classical import fit_quietly

        labels = self._corpus.labels[events]
        tfidfs, columns = [], []
        views: list[list[_Known]] = [[] for _ in self._views]
        for number, (channel, whole) in enumerate(
            zip(self._channels, self._vocabularies, strict=True)
        ):
            used = self._views[0][number].counts[events].indices
            frequencies = np.bincount(used, minlength=len(whole))
            kept = np.flatnonzero(frequencies >= channel.min_documents)
            for view, known in zip(views, self._views, strict=True):
                view.append(known[number].take(events, kept))
            tfidf = Tfidf.of(whole.keys[kept], frequencies[kept], len(events), channel.idf_power)
            tfidfs.append(
                tfidf.emphasising(views[0][-1].counts, labels) if self._emphasis else tfidf
            )
            columns.append(kept)
        features = LinearFeatures(self._channels, self._language, tfidfs)
        rows = sparse.vstack([features.weigh(view, len(events))[0] for view in views], format="csr")
        labels, importance = np.tile(labels, len(views)), np.repeat(self._importance, len(events))
        options = {"class_weight": "balanced", "fit_intercept": False, "random_state": self._seed}
        svms = [LinearSVC(C=cost, tol=0.05, dual=True, **options) for cost in self._costs]
        weights = [fit_quietly(s, rows, labels, sample_weight=importance).coef_[0] for s in svms]
        return features, np.column_stack(weights), columns
