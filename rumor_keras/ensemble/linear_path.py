"""The n-gram path: class-balanced linear SVMs on TF-IDF with naive Bayes weights.

It also measures how familiar a post is: the share of its word pairs that are known from training.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from rumor_keras.corpus import Corpus
from rumor_keras.ensemble.blend import mixing_weights
from rumor_keras.text.channels import Channel, Known, is_large, normalized
from rumor_keras.text.rules import Lemmas
from rumor_keras.text.tfidf import Tfidf, frequencies_by_class
from rumor_keras.text.tokenizers import lemmas_of
from rumor_keras.utils.threads import thread_pool

_FLEXIBLE_COST, _REGULARIZED_COST = 1.0, 0.05
_TOLERANCE = 0.05  # liblinear's; a closer fit takes longer and scores no better
_THREADS = 3


_Block = tuple[sparse.csr_array, np.ndarray | None]  # a channel's TF-IDF, and any familiarity


class Blocks(NamedTuple):
    """Some events' features: each channel's TF-IDF, then a column of ones for the bias."""

    matrices: list[sparse.csr_array]
    familiarity: np.ndarray  # from 0 to 1

    @classmethod
    def of(cls, blocks: Sequence[_Block], events: int) -> "Blocks":
        ones = sparse.csr_array(np.ones((events, 1), np.float32))
        measured = (familiarity for _, familiarity in blocks if familiarity is not None)
        familiarity = next(measured, np.zeros(events, np.float32))
        return cls([*(matrix for matrix, _ in blocks), ones], familiarity)

    def rows(self) -> sparse.csr_array:
        return sparse.hstack(self.matrices, format="csr")

    def times(self, weights: np.ndarray) -> np.ndarray:
        """As `rows() @ weights`, without the copy that joining the blocks makes."""
        ends = np.cumsum([matrix.shape[1] for matrix in self.matrices])
        parts = np.split(weights.astype(float), ends[:-1])
        return np.sum([m @ part for m, part in zip(self.matrices, parts, strict=True)], axis=0)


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

    def blocks(self, corpus: Corpus) -> Blocks:
        def block(channel: Channel, tfidf: Tfidf) -> _Block:
            known = channel.known(tfidf, corpus, self.language, self.lemmas)
            return self._block(channel, tfidf, known)

        with thread_pool(_threads(corpus)) as pool:
            return Blocks.of(list(pool.map(block, self.channels, self.tfidfs)), len(corpus))

    def blocks_of(self, known: Iterable[Known], events: int) -> Blocks:
        """From each channel's counts."""
        return Blocks.of(list(map(self._block, self.channels, self.tfidfs, known)), events)

    def _block(self, channel: Channel, tfidf: Tfidf, known: Known) -> _Block:
        matrix = tfidf.weigh(known.counts)
        matrix.data *= self.channels[channel]
        if channel.unit != "word pairs":
            return matrix, None
        return matrix, known.counts.sum(axis=1) / np.maximum(known.totals, 1)

    def transform(self, corpus: Corpus) -> tuple[sparse.csr_array, np.ndarray]:
        """The rows once for each set of weights, scaled by its mixing weight, and those weights."""
        blocks = self.blocks(corpus)
        rows, mixture = blocks.rows(), mixing_weights(blocks.familiarity, self.familiar)
        scaled = [sparse.diags_array(share) @ rows for share in mixture.T]
        return sparse.hstack(scaled, format="csr"), mixture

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


class Heads(NamedTuple):
    """The SVMs as fitted to some events. `weights` has a column for each SVM."""

    features: LinearFeatures
    weights: np.ndarray
    columns: list[np.ndarray]  # of each channel, those that these events know


class LinearTrainer:
    """Counts the n-grams once. Each fold takes its vocabulary and weights from its own events.

    `views` maps versions of the same events, with more or fewer replies, to their sample weights.
    The first version has all the replies.
    Up to `threads` folds may be fitted at once.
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
        self._costs = [_FLEXIBLE_COST, _REGULARIZED_COST][: 1 + caution]
        self._corpus, self._importance = next(iter(views)), list(views.values())
        self.threads = _threads(self._corpus)

        def count(channel: Channel) -> tuple[Tfidf, list[Known]]:
            vocabulary, whole = channel.fit_known(self._corpus, language)
            cuts = [channel.known(vocabulary, view, language) for view in list(views)[1:]]
            return vocabulary, [whole, *cuts]

        with thread_pool(self.threads) as pool:
            counted = list(pool.map(count, channels))
        self._vocabularies = [vocabulary for vocabulary, _ in counted]
        self._known = [known for _, known in counted]  # by channel, then by view

    def fit(self, events: np.ndarray) -> Heads:
        from sklearn.svm import LinearSVC  # slow to import, and prediction does not need it

        from rumor_keras.baselines.classical import fit_quietly

        if is_large(self._corpus.sources.texts):  # Arrow holds on to what the text steps freed
            pa.default_memory_pool().release_unused()
        features, rows, columns = self._rows(events)
        labels = np.tile(self._corpus.labels[events], len(self._importance))
        importance = np.repeat(self._importance, len(events))
        options = {"class_weight": "balanced", "fit_intercept": False, "random_state": self._seed}
        svms = [LinearSVC(C=cost, tol=_TOLERANCE, dual=True, **options) for cost in self._costs]
        weights = [fit_quietly(s, rows, labels, sample_weight=importance).coef_[0] for s in svms]
        return Heads(features, np.column_stack(weights), columns)

    def predict(self, train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `test` events' margins from each SVM as fitted to `train`, and their familiarity."""
        features, weights, columns = self.fit(train)
        known = (
            views[0].rows(test).columns(kept)
            for views, kept in zip(self._known, columns, strict=True)
        )
        blocks = features.blocks_of(known, len(test))
        return blocks.times(weights), blocks.familiarity

    def lemmas(self) -> dict[str, str]:
        sources = self._corpus.sources
        return lemmas_of(replace(sources, texts=normalized(sources.texts)))

    def finish(
        self, heads: Heads, mix: np.ndarray | None, familiar: float, lemmas: Lemmas
    ) -> tuple[LinearFeatures, np.ndarray]:
        """Add up the SVMs that were fitted to all events, with the `(heads, sets)` weights `mix`.

        With no `mix`, only what measures familiarity is kept.
        """
        if mix is not None:
            return replace(heads.features, familiar=familiar, lemmas=lemmas), heads.weights @ mix
        kept = {
            channel: tfidf
            for channel, tfidf in zip(self._channels, self._vocabularies, strict=True)
            if channel.unit == "word pairs" and familiar
        }
        channels, tfidfs = dict.fromkeys(kept, 0.0), list(kept.values())
        weights = np.zeros((sum(map(len, tfidfs)) + 1, 2 if familiar else 1))
        return LinearFeatures(channels, self._language, tfidfs, familiar, lemmas), weights

    def _rows(
        self, events: np.ndarray
    ) -> tuple[LinearFeatures, sparse.csr_array, list[np.ndarray]]:
        """The features that these events give, their rows in every view, and the columns kept."""
        tfidfs, columns, known = [], [], []
        for channel, whole, views in zip(
            self._channels, self._vocabularies, self._known, strict=True
        ):
            views = [view.rows(events) for view in views]
            by_class = frequencies_by_class(views[0].counts, self._corpus.labels[events])
            frequencies = by_class.sum(axis=0)
            kept = np.flatnonzero(frequencies >= channel.min_documents)
            tfidf = Tfidf.of(whole.keys[kept], frequencies[kept], len(events), channel.idf_power)
            tfidfs.append(tfidf.emphasising(by_class[:, kept]) if self._emphasis else tfidf)
            columns.append(kept)
            known.append(Known.stacked([view.columns(kept) for view in views]))
        features = LinearFeatures(self._channels, self._language, tfidfs)
        blocks = features.blocks_of(known, len(events) * len(self._importance))
        del known  # here and below, to lower the peak of memory
        rows = blocks.rows()
        del blocks
        rows.data = rows.data.astype(float)  # or scikit-learn would copy it for each SVM
        return features, rows, columns


def _threads(corpus: Corpus) -> int:
    """A large corpus is worked on one part at a time, to save memory."""
    return 1 if is_large(corpus.sources.texts) else _THREADS
