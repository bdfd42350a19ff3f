"""The deep path for single posts: the RDNN's layers, without the nine cleaning rules.

Every token stays, with its case, and is embedded as the sum of its subwords.
"""

from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from rumor_keras.corpus import Corpus
from rumor_keras.ensemble.network import DeepPath, deep_model
from rumor_keras.ensemble.settings import RDNNPlusConfig
from rumor_keras.networks.layers import (
    EmbeddingBag,
    HybridPooling,
    MultiConv1D,
    SequenceAttention,
    bag_input,
)
from rumor_keras.pipeline.batches import Examples, Inputs, bag_inputs
from rumor_keras.text.ngrams import Counts
from rumor_keras.text.subwords import subword_counts
from rumor_keras.text.tfidf import Tfidf
from rumor_keras.text.tokenizers import raw_words
from rumor_keras.utils.backend import keras
from rumor_keras.utils.ragged import Ragged

layers = keras.layers


def build_rdnn_deep(subword_size: int, config: RDNNPlusConfig) -> keras.Model:
    """`subwords` has a bag for each distinct word of the batch, and `words` points into them.

    Output: `(batch, 1)`, the probability of rumor.
    """
    subwords = bag_input("subwords")
    words = keras.Input((None,), dtype="int32", name="words")
    keep = keras.Input((None,), dtype="bool", name="keep")
    table = EmbeddingBag(subword_size, config.embedding_dim, name="embedding")(*subwords.values())
    x = keras.ops.take(table, words, axis=0)
    x = layers.Dropout(config.word_dropout, (None, None, 1), name="word_dropout")(x)
    x = layers.Dropout(config.dropout, name="dropout")(x)
    x = MultiConv1D(config.filters, (1, 2, 3), name="conv")(x, keep)
    x = SequenceAttention(config.rnn_units, name="conv_attention")(x, keep)
    lstm = layers.LSTM(config.rnn_units, return_sequences=True)
    x = layers.Bidirectional(lstm, name="bilstm")(x, mask=keep)
    x = SequenceAttention(config.rnn_units, name="bilstm_attention")(x, keep)
    x = HybridPooling(name="hpool")(x, keep)
    return deep_model(subwords | {"words": words, "keep": keep}, x)


class RDNNDeepPath(DeepPath[RDNNPlusConfig]):
    config_class = RDNNPlusConfig
    reads_replies = False
    prediction_batch_size = 512

    def _encode(self, corpus: Corpus) -> tuple[Ragged, Counts]:
        """Each source post as places among the distinct words, and those words' subwords."""
        sources = corpus.sources
        tokens = raw_words(sources.texts, self.language)
        codes = tokens.codes.take(sources.text_ids).cut(self.config.max_words)
        used, places = np.unique(codes.values, return_inverse=True)
        words = pc.replace_substring_regex(tokens.words.take(used), r"^(https?://[^/]*).*", r"\1")
        sizes = (1, 4) if self.language == "zh" else (3, 5)
        return codes.with_values(places), subword_counts(words, *sizes)

    def adapt(self, train: Corpus) -> None:
        posts, subwords = self._encode(train)
        self._subwords = Tfidf.fit(subwords.pooled(posts), min_documents=2, size=30_000)

    def build(self) -> keras.Model:
        return build_rdnn_deep(len(self._subwords), self.config)

    def examples(self, corpus: Corpus) -> Examples:
        posts, subwords = self._encode(corpus)
        known = self._subwords.transform(subwords)
        # Row 0 is an empty bag, for padding. An empty post is one such word: masks are never empty.
        bags = sparse.vstack([sparse.csr_array((1, known.shape[1])), known], format="csr")
        posts = posts.with_values(posts.values + 1)

        def inputs(events: np.ndarray) -> Inputs:
            padded = posts.take(events).padded()
            distinct, words = np.unique(padded, return_inverse=True)
            keep = (padded > 0) | (np.arange(padded.shape[1]) == 0)
            return bag_inputs("subwords", bags[distinct]) | {
                "words": words.astype(np.int32),
                "keep": keep,
            }

        return Examples(len(corpus), inputs, posts.lengths)

    def state(self) -> dict[str, Any]:
        return {"subwords": self._subwords.to_json()}

    def restore(self, state: dict[str, Any]) -> None:
        self._subwords = Tfidf.from_json(state["subwords"])
