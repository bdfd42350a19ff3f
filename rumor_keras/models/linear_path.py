"""The linear path of our models: a class-balanced SVM on emphasised TF-IDF."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from rumor_keras.corpus import Corpus
from rumor_keras.pipeline.channels import Channel
from rumor_keras.text.tfidf import Tfidf


@dataclass(frozen=True)
class LinearFeatures:
    """`channels` maps each channel to the length that its block of a row gets."""

    channels: Mapping[Channel, float]
    language: str
    tfidfs: Sequence[Tfidf]

    @classmethod
    def fit(
        cls, channels: Mapping[Channel, float], corpus: Corpus, language: str, emphasis: bool
    ) -> Self:
        return cls(channels, language, [c.fit(corpus, language, emphasis) for c in channels])

    def __len__(self) -> int:
        return sum(map(len, self.tfidfs))

    def transform(self, corpus: Corpus) -> sparse.csr_array:
        blocks = [
            tfidf.transform(channel.counts(corpus, self.language)) * length
            for (channel, length), tfidf in zip(self.channels.items(), self.tfidfs, strict=True)
        ]
        return sparse.hstack(blocks, format="csr")

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"channel": vars(channel), "length": length, "tfidf": tfidf.to_json()}
            for (channel, length), tfidf in zip(self.channels.items(), self.tfidfs, strict=True)
        ]

    @classmethod
    def from_json(cls, blocks: list[dict[str, Any]], language: str) -> Self:
        channels = {Channel(**block["channel"]): block["length"] for block in blocks}
        return cls(channels, language, [Tfidf.from_json(block["tfidf"]) for block in blocks])


def fit_margins(
    features: LinearFeatures, views: Mapping[Corpus, float], seed: int
) -> tuple[np.ndarray, float]:
    """The SVM's weights and bias. `views` weighs differently cut forms of the same events."""
    from sklearn.svm import LinearSVC  # slow to import, and prediction does not need it

    from rumor_keras.models.classical import fit_quietly

    rows = sparse.vstack([features.transform(view) for view in views], format="csr")
    labels = np.concatenate([view.labels for view in views])
    importance = np.repeat(list(views.values()), len(labels) // len(views))
    svm = LinearSVC(class_weight="balanced", tol=1e-2, random_state=seed)
    fit_quietly(svm, rows, labels, sample_weight=importance)
    return svm.coef_[0].astype(np.float32), float(svm.intercept_[0])
