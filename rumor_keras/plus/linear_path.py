"""The linear path of our models: class-balanced SVMs on emphasised TF-IDF.

A sharp SVM learns which stories were rumors, and on a new story it has nothing left to say. A
cautious one, held close to the class means, carries over better. A post is handed from the first to
the second as the share of its word pairs that are known from training falls.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from rumor_keras.corpus import Corpus
from rumor_keras.pipeline.channels import Channel
from rumor_keras.text.rules import Lemmas
from rumor_keras.text.tfidf import Tfidf

# Each SVM's penalty, and a gain that brings its margins to the sharp one's scale.
_SHARP, _CAUTIOUS = (1.0, 1.0), (0.03, 2.0)


@dataclass(frozen=True)
class LinearFeatures:
    """`channels` maps each channel to the length that its block of a row gets.

    At a familiarity of `familiar` or more, the sharp SVM alone speaks; with 0 it always does.
    """

    channels: Mapping[Channel, float]
    language: str
    tfidfs: Sequence[Tfidf]
    familiar: float = 0.0
    lemmas: Lemmas = None

    @classmethod
    def fit(
        cls, channels: Mapping[Channel, float], corpus: Corpus, language: str, emphasis: bool
    ) -> Self:
        return cls(channels, language, [c.fit(corpus, language, emphasis) for c in channels])

    def __len__(self) -> int:
        return (sum(map(len, self.tfidfs)) + 1) * (2 if self.familiar else 1)

    def rows(self, corpus: Corpus) -> tuple[sparse.csr_array, np.ndarray]:
        """Each event's TF-IDF with a 1 for the bias, and its familiarity from 0 to 1."""
        blocks, familiarity = [], np.zeros(len(corpus), np.float32)
        for (channel, length), tfidf in zip(self.channels.items(), self.tfidfs, strict=True):
            counts = channel.counts(corpus, self.language, self.lemmas)
            known = tfidf.counts(counts)
            blocks.append(tfidf.weigh(known) * length)
            if channel.unit == "word pairs":
                familiarity = known.sum(axis=1) / np.maximum(counts.matrix.sum(axis=1), 1)
        ones = sparse.csr_array(np.ones((len(corpus), 1), np.float32))
        return sparse.hstack([*blocks, ones], format="csr"), familiarity

    def transform(self, corpus: Corpus) -> sparse.csr_array:
        """The rows once for each SVM, scaled by its say, so that one product gives the margin."""
        rows, familiarity = self.rows(corpus)
        if not self.familiar:
            return rows
        say = np.minimum(familiarity / self.familiar, 1) ** 2
        return sparse.hstack([sparse.diags_array(s) @ rows for s in (say, 1 - say)], format="csr")

    def fit_weights(self, views: Mapping[Corpus, float], seed: int) -> np.ndarray:
        """For `transform`'s columns. `views` weighs differently cut forms of the same events."""
        from sklearn.svm import LinearSVC  # slow to import, and prediction does not need it

        from rumor_keras.baselines.classical import fit_quietly

        rows = sparse.vstack([self.rows(view)[0] for view in views], format="csr")
        labels = np.concatenate([view.labels for view in views])
        importance = np.repeat(list(views.values()), len(labels) // len(views))
        options = {"class_weight": "balanced", "fit_intercept": False, "random_state": seed}
        weights = []
        for penalty, gain in (_SHARP, _CAUTIOUS) if self.familiar else (_SHARP,):
            svm = LinearSVC(C=penalty, tol=1e-2, **options)
            weights.append(fit_quietly(svm, rows, labels, sample_weight=importance).coef_[0] * gain)
        return np.concatenate(weights, dtype=np.float32)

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
