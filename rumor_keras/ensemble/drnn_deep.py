"""The deep path for threads: the DRNN's grouped stream and two LSTMs, on bags of words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.ensemble.network import DeepPath, deep_model
from rumor_keras.ensemble.settings import DRNNPlusConfig
from rumor_keras.learner import Schedule
from rumor_keras.networks.layers import EmbeddingBag, HybridPooling, Tensor, bag_input
from rumor_keras.pipeline.batches import Examples, Inputs, bag_inputs, step_rows
from rumor_keras.pipeline.filters import first_replies
from rumor_keras.pipeline.grouping import group_posts
from rumor_keras.text.channels import Channel
from rumor_keras.text.tfidf import Tfidf
from rumor_keras.utils.backend import keras

layers = keras.layers
_REPLY_WORDS = Channel("replies", "words", min_documents=3, size=30_000, idf_power=0.5)
# Unit-length bags project to small numbers; this brings them to where an LSTM's gates respond.
_EMBEDDING_GAIN = 10.0


def build_drnn_deep(source_size: int, reply_size: int, config: DRNNPlusConfig) -> keras.Model:
    """Step 0 is the source post's character n-grams, and each later step a group's words.

    Output: `(batch, 1)`, the probability of rumor.
    """

    def embed(bags: dict[str, Tensor], size: int, name: str) -> Tensor:
        ids, weights, lengths = bags.values()
        weights = layers.Dropout(config.dropout, name=f"{name}_dropout")(weights)
        # Frozen: trainable embeddings overfit a few thousand threads within two epochs.
        bag = EmbeddingBag(size, config.embedding_dim, trainable=False, name=f"{name}_embedding")
        return bag(ids, weights, lengths)

    source, replies = bag_input("source", (1,)), bag_input("replies", (config.groups,))
    keep = keras.Input((config.groups + 1,), dtype="bool", name="keep")
    first, later = embed(source, source_size, "source"), embed(replies, reply_size, "replies")
    x = layers.Concatenate(axis=1, name="stream")([first, later])
    x = layers.Dropout(config.dropout, name="dropout")(x)
    x = layers.LSTM(config.rnn_units, return_sequences=True, name="rnn1")(x, mask=keep)
    x = layers.LSTM(config.rnn_units, return_sequences=True, name="rnn2")(x, mask=keep)
    x = HybridPooling(name="hpool")(x, keep)
    x = layers.Concatenate(name="with_source")([x, layers.Flatten(name="source")(first)])
    return deep_model(source | replies | {"keep": keep}, x)


class DRNNDeepPath(DeepPath[DRNNPlusConfig]):
    config_class = DRNNPlusConfig
    _tfidfs: dict[str, Tfidf]

    @property
    def _bags(self) -> dict[str, Channel]:
        sizes = (1, 2) if self.language == "zh" else (3, 5)
        source = Channel("source", "characters", *sizes, min_documents=2, size=30_000)
        return {"source": source, "replies": _REPLY_WORDS}

    def adapt(self, train: Corpus) -> None:
        self._tfidfs = {
            name: channel.fit(train, self.language, self.config.emphasis)
            for name, channel in self._bags.items()
        }

    def build(self) -> keras.Model:
        source, replies = (len(self._tfidfs[name]) for name in self._bags)
        return build_drnn_deep(source, replies, self.config)

    def train(
        self, network: keras.Model, train: Corpus, validation: Corpus, schedule: Schedule
    ) -> None:
        """First set the embeddings: the main directions of the training events' TF-IDF (LSA)."""
        from sklearn.utils.extmath import randomized_svd

        for name, channel in self._bags.items():
            events = self._tfidfs[name].transform(channel.counts(train, self.language))
            bag = network.get_layer(f"{name}_embedding")
            table = np.zeros(bag.embeddings.shape, np.float32)
            if events.nnz:
                *_, axes = randomized_svd(events, bag.output_dim, n_iter=2, random_state=self.seed)
                table[:, : len(axes)] = axes.T * _EMBEDDING_GAIN
            bag.set_weights([table])
        super().train(network, train, validation, schedule)

    def examples(self, corpus: Corpus) -> Examples:
        groups, posts = self.config.groups, corpus.posts.lengths
        source = self._tfidfs["source"].transform(
            self._bags["source"].counts(corpus, self.language)
        )
        words = _REPLY_WORDS.text_counts(corpus.texts, self.language)
        steps = self._tfidfs["replies"].transform(words.pooled(group_posts(corpus, groups)))

        def inputs(events: np.ndarray) -> Inputs:
            reply_rows = step_rows(events, groups + 1).reshape(len(events), -1)[:, 1:].ravel()
            return {
                **bag_inputs("source", source[events], (-1, 1)),
                **bag_inputs("replies", steps[reply_rows], (-1, groups)),
                "keep": np.arange(groups + 1) < posts[events, None],
            }

        return Examples(len(corpus), inputs)

    def epoch_examples(self, train: Corpus, rng: np.random.Generator) -> Iterator[Examples]:
        whole = self.examples(train)
        while True:
            yield whole
            if self.config.early_cuts:
                yield self.examples(first_replies(train, rng.random(len(train)) ** 2))

    def state(self) -> dict[str, Any]:
        return {name: tfidf.to_json() for name, tfidf in self._tfidfs.items()}

    def restore(self, state: dict[str, Any]) -> None:
        self._tfidfs = {name: Tfidf.from_json(state[name]) for name in self._bags}
