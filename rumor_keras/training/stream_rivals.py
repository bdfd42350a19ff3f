"""Networks that read the DRNN's groups as TF-IDF or doc2vec vectors: its paper's rivals."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rumor_keras.corpus import Corpus
from rumor_keras.models.drnn import build_drnn
from rumor_keras.models.layers import EmbeddingBag, bag_input
from rumor_keras.pipeline.batches import Examples, Inputs, bag_inputs, step_rows
from rumor_keras.pipeline.channels import Channel
from rumor_keras.pipeline.grouping import group_posts, join_words
from rumor_keras.text.doc2vec import DocumentVectors
from rumor_keras.text.tfidf import Tfidf
from rumor_keras.text.tokenizers import raw_words
from rumor_keras.training.drnn_learner import DRNNConfig
from rumor_keras.training.network import Config, Count, NetworkLearner, TrainingConfig
from rumor_keras.utils.backend import keras
from rumor_keras.utils.ragged import Ragged

layers = keras.layers
_WORDS = Channel("all", "words")
_DOC2VEC_DIMENSIONS = 100


class _OnTfidf(NetworkLearner[Config]):
    def fit_words(self, train: Corpus, groups: int, size: int) -> None:
        self._groups = groups
        counts = _WORDS.text_counts(train.texts, self.language).pooled(group_posts(train, groups))
        self._tfidf = Tfidf.fit(counts, size=size)

    def step_vectors(self, corpus: Corpus) -> sparse.csr_array:
        counts = _WORDS.text_counts(corpus.texts, self.language)
        return self._tfidf.transform(counts.pooled(group_posts(corpus, self._groups)))


class _OnDoc2vec(NetworkLearner[Config]):
    def fit_documents(self, train: Corpus, groups: int) -> None:
        self._groups = groups
        self._doc2vec = DocumentVectors(self._documents(train), _DOC2VEC_DIMENSIONS, self.seed)

    def step_vectors(self, corpus: Corpus) -> np.ndarray:
        vectors = self._doc2vec.infer(self._documents(corpus))
        return vectors.reshape(len(corpus), self._groups + 1, _DOC2VEC_DIMENSIONS)

    def _documents(self, corpus: Corpus) -> list[list[str]]:
        tokens = raw_words(corpus.texts, self.language)
        return tokens.lists(join_words(tokens.codes, group_posts(corpus, self._groups)))


@dataclass(frozen=True)
class RivalConfig(TrainingConfig):
    groups: Count = 32
    units: Count = 100


class GRU2(_OnTfidf[RivalConfig]):
    """Ma et al. (2016): the 5,000 commonest words as TF-IDF, an embedding and two GRU layers."""

    config_class = RivalConfig

    def adapt(self, train: Corpus) -> None:
        self.fit_words(train, self.config.groups, size=5000)

    def examples(self, corpus: Corpus) -> Examples:
        vectors, steps = self.step_vectors(corpus), self.config.groups + 1

        def inputs(events: np.ndarray) -> Inputs:
            batch = bag_inputs("words", vectors[step_rows(events, steps)], (-1, steps))
            return batch | {"keep": np.arange(steps) < corpus.posts.lengths[events, None]}

        return Examples(len(corpus), inputs)

    def build(self) -> keras.Model:
        steps, units = self.config.groups + 1, self.config.units
        words = bag_input("words", (steps,))
        keep = keras.Input((steps,), dtype="bool", name="keep")
        x = EmbeddingBag(len(self._tfidf), units, name="embedding")(*words.values())
        x = layers.GRU(units, return_sequences=True, name="gru1")(x, mask=keep)
        x = layers.GRU(units, name="gru2")(x, mask=keep)
        probability = layers.Activation("sigmoid", name="probability")(layers.Dense(1)(x))
        return keras.Model(words | {"keep": keep}, probability, name="gru_2")


class CI(_OnDoc2vec[RivalConfig]):
    """Ruchansky et al. (2017): each step's doc2vec vector, post count and duration, and an LSTM."""

    config_class = RivalConfig

    def adapt(self, train: Corpus) -> None:
        self.fit_documents(train, self.config.groups)

    def examples(self, corpus: Corpus) -> Examples:
        steps = Ragged(corpus.hours, group_posts(corpus, self.config.groups).offsets)
        posts = steps.lengths.reshape(len(corpus), -1)
        ends = steps.values[steps.offsets[1:] - 1].reshape(posts.shape)
        durations = np.nan_to_num(np.diff(ends, axis=1, prepend=0)).clip(0)
        timing = np.log1p(np.stack([posts, durations], axis=2)) / 4
        features = np.concatenate([self.step_vectors(corpus), timing], axis=2, dtype=np.float32)
        return Examples(len(corpus), lambda e: {"steps": features[e], "keep": posts[e] > 0})

    def build(self) -> keras.Model:
        count, units = self.config.groups + 1, self.config.units
        steps = keras.Input((count, _DOC2VEC_DIMENSIONS + 2), name="steps")
        keep = keras.Input((count,), dtype="bool", name="keep")
        x = layers.Dense(units, activation="tanh", name="embedding")(steps)
        x = layers.LSTM(units // 2, name="lstm")(layers.Dropout(0.2)(x), mask=keep)
        x = layers.Dense(units, activation="tanh", name="capture")(layers.Dropout(0.2)(x))
        probability = layers.Activation("sigmoid", name="probability")(layers.Dense(1)(x))
        return keras.Model({"steps": steps, "keep": keep}, probability, name="ci")


def _drnn(config: DRNNConfig, width: int) -> keras.Model:
    return build_drnn(config.cell, config.groups, width, config.dense_units, config.rnn_units)


class DRNNOnTfidf(_OnTfidf[DRNNConfig]):
    """The DRNN unchanged, with a column for each of the `group_length` commonest words."""

    config_class = DRNNConfig
    rule = "adagrad"
    prediction_batch_size = 32

    def adapt(self, train: Corpus) -> None:
        self.fit_words(train, self.config.groups, size=self.config.group_length)

    def examples(self, corpus: Corpus) -> Examples:
        vectors, steps = self.step_vectors(corpus), self.config.groups + 1

        def inputs(events: np.ndarray) -> Inputs:
            rows = vectors[step_rows(events, steps)].toarray()
            return {"Input": rows.reshape(len(events), steps, -1)}

        return Examples(len(corpus), inputs)

    def build(self) -> keras.Model:
        return _drnn(self.config, len(self._tfidf))


class DRNNOnDoc2vec(_OnDoc2vec[DRNNConfig]):
    """The DRNN with an input as wide as a doc2vec vector."""

    config_class = DRNNConfig
    rule = "adagrad"

    def adapt(self, train: Corpus) -> None:
        self.fit_documents(train, self.config.groups)

    def examples(self, corpus: Corpus) -> Examples:
        vectors = self.step_vectors(corpus)
        return Examples(len(corpus), lambda events: {"Input": vectors[events]})

    def build(self) -> keras.Model:
        return _drnn(self.config, _DOC2VEC_DIMENSIONS)
