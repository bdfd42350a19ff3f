"""Feeds the RDNN and its rivals: nine rules, the top 5,000 words, and batches by length."""

import inspect
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from rumor_keras.corpus import Corpus
from rumor_keras.errors import require_choice
from rumor_keras.models import tweet_rivals
from rumor_keras.models.rdnn import build_rdnn
from rumor_keras.pipeline.batches import Examples, Inputs
from rumor_keras.text.subwords import SubwordMatcher
from rumor_keras.text.tokenizers import cleaned_words
from rumor_keras.text.vector_files import describe, has_subwords
from rumor_keras.text.vectors import word_vectors
from rumor_keras.text.vocabulary import UNKNOWN, Vocabulary
from rumor_keras.training.network import Count, NetworkLearner, TrainingConfig
from rumor_keras.utils.backend import keras
from rumor_keras.utils.console import notice

BUILDERS: dict[str, Callable[..., keras.Model]] = {
    "rdnn": build_rdnn,
    "cnn": tweet_rivals.build_cnn,
    "lstm": tweet_rivals.build_lstm,
    "bilstm": tweet_rivals.build_bilstm,
    "cnn-bilstm": tweet_rivals.build_cnn_bilstm,
    "kim-cnn": tweet_rivals.build_kim_cnn,
    "cnn-lstm": tweet_rivals.build_cnn_lstm,
    "attention-rnn": tweet_rivals.build_attention_rnn,
}


@dataclass(frozen=True)
class TweetConfig(TrainingConfig):
    """`vectors` is `glove` or `fasttext` (fitted on the training part), a path or a gensim name."""

    architecture: str = "rdnn"
    skip_rules: tuple[str, ...] = ()
    vocabulary_size: Annotated[int, Meta(ge=3)] = 5000
    max_words: Count = 100
    vectors: str = "fasttext"
    embedding_dim: Count = 300
    filters: Count = 128
    widths: Annotated[tuple[Count, ...], Meta(min_length=1)] = (3, 4, 5)
    lstm_units: Count = 32
    attention_units: Count = 64
    attend_to: tuple[Literal["conv", "bilstm"], ...] = ("conv", "bilstm")
    pools: Annotated[tuple[Literal["max", "average"], ...], Meta(min_length=1)] = ("max", "average")
    dense_units: Count = 128
    batch_size: Count = 128


class TweetLearner(NetworkLearner[TweetConfig]):
    config_class = TweetConfig
    rule = "rmsprop"
    reads_replies = False
    prediction_batch_size = 256
    vocabulary: Vocabulary
    embedding_dim: int
    _initial_vectors: np.ndarray | None = None

    def adapt(self, train: Corpus) -> None:
        c, sources = self.config, train.sources
        tokens = cleaned_words(sources.texts, c.skip_rules)
        self.vocabulary = Vocabulary.by_frequency(tokens, sources.text_ids, c.vocabulary_size)
        started = time.perf_counter()
        self._initial_vectors, coverage = word_vectors(
            c.vectors, self.vocabulary, tokens, sources.text_ids, c.embedding_dim, self.seed
        )
        self.embedding_dim = self._initial_vectors.shape[1]
        self.notes |= {"coverage": coverage, "vector_seconds": time.perf_counter() - started}
        words = len(self.vocabulary.words)
        notice(f"Vectors ({describe(c.vectors)}) cover {coverage:.1%} of {words:,} words")

    def build(self) -> keras.Model:
        require_choice("architecture", self.config.architecture, BUILDERS)
        builder = BUILDERS[self.config.architecture]
        sizes = {"vocabulary_size": len(self.vocabulary), "embedding_dim": self.embedding_dim}
        settings = asdict(self.config) | sizes
        model = builder(**{name: settings[name] for name in inspect.signature(builder).parameters})
        if self._initial_vectors is not None:
            model.get_layer("embedding").set_weights([self._initial_vectors])
            self._initial_vectors = None
        return model

    @cached_property
    def _dictionary(self) -> Vocabulary | SubwordMatcher:
        subwords = has_subwords(self.config.vectors)
        return SubwordMatcher(self.vocabulary) if subwords else self.vocabulary

    def examples(self, corpus: Corpus) -> Examples:
        sources = corpus.sources
        tokens = cleaned_words(sources.texts, self.config.skip_rules)
        codes = tokens.codes.take(sources.text_ids).cut(self.config.max_words)
        used, places = np.unique(codes.values, return_inverse=True)
        encoded = codes.with_values(self._dictionary.indices(tokens.words.take(used))[places])

        def inputs(events: np.ndarray) -> Inputs:
            words = encoded.take(events).padded().astype(np.int32)
            # A tweet that cleans down to nothing is one unknown word: cuDNN refuses an empty mask.
            words[:, 0] = np.maximum(words[:, 0], UNKNOWN)
            return {"words": words}

        return Examples(len(corpus), inputs, encoded.lengths)

    def state(self) -> dict[str, Any]:
        return {"words": self.vocabulary.words.to_pylist(), "embedding_dim": self.embedding_dim}

    def restore(self, state: dict[str, Any]) -> None:
        self.vocabulary = Vocabulary(state["words"])
        self.embedding_dim = state["embedding_dim"]
