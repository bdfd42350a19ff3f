"""gensim's doc2vec, with an inference that gives a text the same vector every time."""

from typing import Any, Self

import numpy as np

from rumor_keras.utils.console import progress

_FIT_EPOCHS = 5
_INFERENCE_RATES = (0.1, 0.05, 0.025)


class DocumentVectors:
    """What inference needs of a fitted model: its words, their counts and their output weights.

    `sample` is gensim's setting that skips some uses of common words.
    """

    def __init__(
        self, words: list[str], counts: np.ndarray, weights: np.ndarray, sample: float
    ) -> None:
        from gensim.models.doc2vec import Doc2Vec

        self.dimensions = weights.shape[1]
        self._model = Doc2Vec(
            dm=0, vector_size=self.dimensions, min_count=1, sample=sample, sorted_vocab=False
        )
        self._model.build_vocab_from_freq(dict(zip(words, counts.tolist(), strict=True)))
        self._model.syn1neg[:] = weights

    @classmethod
    def fit(cls, documents: list[list[str]], dimensions: int, seed: int) -> Self:
        from gensim.models.doc2vec import Doc2Vec, TaggedDocument

        tagged = [TaggedDocument(words, [tag]) for tag, words in enumerate(filter(None, documents))]
        model = Doc2Vec(
            tagged,
            dm=0,
            vector_size=dimensions,
            min_count=3 if len(tagged) > 1000 else 1,
            sample=1e-4 if len(tagged) > 10_000 else 0,
            alpha=0.05,
            epochs=_FIT_EPOCHS,
            workers=1,
            seed=seed,
        )
        return cls(**_state_of(model))

    def state(self) -> dict[str, Any]:
        """The arguments that make it again."""
        return _state_of(self._model)

    def infer(self, documents: list[list[str]]) -> np.ndarray:
        """As `infer_vector`, which starts from Python's per-process hash and so is not used."""
        from gensim.models.doc2vec_inner import train_document_dbow

        vectors = np.zeros((len(documents), self.dimensions), np.float32)
        unlocked, work = np.ones(1, np.float32), np.zeros(self.dimensions, np.float32)
        with progress("Inferring document vectors", len(documents)) as advance:
            for row, words in enumerate(documents):
                self._model.random.seed(len(words))
                for rate in _INFERENCE_RATES if words else ():
                    train_document_dbow(
                        self._model,
                        words,
                        [0],
                        rate,
                        work,
                        learn_words=False,
                        learn_hidden=False,
                        doctag_vectors=vectors[row : row + 1],
                        doctags_lockf=unlocked,
                    )
                advance(1)
        return vectors


def _state_of(model: Any) -> dict[str, Any]:
    words, counts = model.wv.index_to_key, model.wv.expandos["count"]
    return {"words": words, "counts": counts, "weights": model.syn1neg, "sample": model.sample}
