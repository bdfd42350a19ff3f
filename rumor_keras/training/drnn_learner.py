"""Feeds the DRNN: sequential encoding, kept ragged all the way into its first dense layer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.models.drnn import build_drnn
from rumor_keras.pipeline.batches import Examples, Inputs, step_rows
from rumor_keras.pipeline.grouping import group_posts, join_words
from rumor_keras.text.tokenizers import raw_words
from rumor_keras.text.vocabulary import Vocabulary
from rumor_keras.training.fast.bands import band_edges, cut_into_bands, normalize_and_project
from rumor_keras.training.network import Count, NetworkLearner, TrainingConfig
from rumor_keras.utils.backend import keras, tf
from rumor_keras.utils.ragged import Ragged


@dataclass(frozen=True)
class DRNNConfig(TrainingConfig):
    cell: Literal["simple", "gru", "lstm"] = "lstm"
    groups: Count = 32
    group_length: Count = 3000
    dense_units: tuple[Count, Count] = (800, 256)
    rnn_units: Count = 32
    patience: Count = 5


class DRNNLearner(NetworkLearner[DRNNConfig]):
    config_class = DRNNConfig
    rule = "adagrad"
    vocabulary: Vocabulary

    def adapt(self, train: Corpus) -> None:
        tokens = raw_words(train.texts, self.language)
        self.vocabulary = Vocabulary.by_frequency(tokens, train.text_ids)

    def build(self) -> keras.Model:
        c = self.config
        return build_drnn(c.cell, c.groups, c.group_length, c.dense_units, c.rnn_units)

    def encode(self, corpus: Corpus) -> Ragged:
        """Word indices, `groups + 1` rows an event."""
        tokens = raw_words(corpus.texts, self.language)
        steps = group_posts(corpus, self.config.groups, by_followers=True)
        codes = join_words(tokens.codes, steps).cut(self.config.group_length)
        return codes.with_values(self.vocabulary.indices(tokens.words)[codes.values])

    def examples(self, corpus: Corpus) -> Examples:
        encoded = self.encode(corpus)

        def inputs(events: np.ndarray) -> Inputs:
            rows = encoded.take(step_rows(events, self.config.groups + 1))
            blocks, places = cut_into_bands(rows, self.config.group_length)
            return dict(
                zip(self.signature, [places.reshape(len(events), -1), *blocks], strict=True)
            )

        return Examples(len(corpus), inputs)

    def model_inputs(self, corpus: Corpus) -> Inputs:
        dense = self.encode(corpus).padded(self.config.group_length).astype(np.float32)
        return {"Input": dense.reshape(len(corpus), self.config.groups + 1, -1)}

    @cached_property
    def signature(self) -> dict[str, tf.TensorSpec]:
        edges = band_edges(self.config.group_length)
        blocks = {f"band{start}": tf.TensorSpec([None, end - start]) for start, end in edges}
        return {"places": tf.TensorSpec([None, self.config.groups + 1], tf.int32), **blocks}

    def forward(self, inputs: dict[str, tf.Tensor], training: bool) -> tf.Tensor:
        _, norm, first_dense, second_dense, *rest = self.graph.layers
        places, *blocks = (inputs[name] for name in self.signature)
        x = normalize_and_project(norm, first_dense, blocks, tf.size(places), training)
        x = tf.gather(second_dense(x), places)
        for layer in rest:
            x = layer(x)
        return x[:, 0]

    def state(self) -> dict[str, Any]:
        return {"words": self.vocabulary.words.to_pylist()}

    def restore(self, state: dict[str, Any]) -> None:
        self.vocabulary = Vocabulary(state["words"])
