"""Scores with a model of ours that release 0.1.0 or 0.2.0 saved. Nothing here trains.

Such a model mixes two sets of weights by how familiar a post is, may add a deep path, and gives
the share of rumors to a post in another language. Its inputs must never change, as exported
SavedModels take them too.
"""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from rumor_keras.corpus import Corpus
from rumor_keras.encoder.choice import NamedEncoder
from rumor_keras.ensemble.learner import Ensemble
from rumor_keras.ensemble.members import Kernel
from rumor_keras.pipeline.grouping import group_posts
from rumor_keras.text.channels import Channel, Features, joined
from rumor_keras.text.languages import Languages
from rumor_keras.text.subwords import subword_counts
from rumor_keras.text.tfidf import Tfidf
from rumor_keras.text.tokenizers import raw_words

_EVENTS_A_BATCH = 512


class ReleasedEnsemble(Ensemble):
    """With a deep path, its whole network and all its weights come from the .keras file."""

    def state(self) -> dict[str, Any]:
        return self._state

    def restore(self, state: dict[str, Any]) -> None:
        self._state, self.reads_replies = state, state["reads_replies"]
        self.features, self.weights = Features.restore(state["features"]), state["weights"]
        self.kernel = Kernel(**state["kernel"]) if state["kernel"] else None
        self._languages = Languages.restore(state["languages"]) if state["languages"] else None
        self._deep = {name: Tfidf(**tfidf) for name, tfidf in state["deep"].items()}
        self.trains_network = bool(self._deep)

    def log_odds(self, corpus: Corpus) -> np.ndarray:
        if self._deep:
            batches = np.array_split(np.arange(len(corpus)), len(corpus) // _EVENTS_A_BATCH + 1)
            inputs = (self.model_inputs(corpus.take(events)) for events in batches)
            return np.concatenate([self._before_sigmoid(batch)[:, 0] for batch in inputs])
        sets, unlike = self.features.times(corpus, self.weights), self._unlike(corpus)
        if self.kernel:
            vectors = self.vectors(corpus)
            sets += self.kernel.margins(vectors) + self.kernel.directions(vectors) @ self._ridge
        return np.where(unlike, self._state["prior"], (sets * self._mixture(corpus)).sum(axis=1))

    def vectors(self, corpus: Corpus, remember: bool = False) -> np.ndarray:
        encoder = NamedEncoder(self.config.encoder, self._state["checksum"]).open()
        return encoder.encode(corpus.sources.post_texts(), keep_case=True, keep_positions=True)

    def model_inputs(self, corpus: Corpus) -> dict[str, np.ndarray]:
        from rumor_keras.pipeline.batches import bag_inputs

        ones, mixture = sparse.csr_array(np.ones((len(corpus), 1))), self._mixture(corpus)
        rows = joined([*self.features.blocks(corpus), ones])
        inputs = bag_inputs("linear", joined([sparse.diags_array(m) @ rows for m in mixture.T]))
        if self._deep:
            inputs |= self._thread_inputs(corpus) if self.reads_replies else self._words(corpus)
        if self.kernel:
            inputs |= {"encoder_vector": self.vectors(corpus), "encoder_mixture": mixture}
        return inputs | ({"unlike": self._unlike(corpus)[:, None]} if self._languages else {})

    @cached_property
    def model(self) -> Any:
        from rumor_keras.ensemble import network
        from rumor_keras.networks.layers import bag_input
        from rumor_keras.utils.backend import keras

        inputs, ops = bag_input("linear"), keras.ops
        log_odds = network.sparse_dense(inputs, self.weights.T.reshape(-1, 1))
        if self.kernel:
            directions = network.directions(self.kernel, inputs)
            sets = network.kernel_ridge(self.kernel, directions) + ops.matmul(
                directions, self._ridge
            )
            inputs["encoder_mixture"] = keras.Input(sets.shape[1:], name="encoder_mixture")
            log_odds = log_odds + ops.sum(sets * inputs["encoder_mixture"], axis=1, keepdims=True)
        inputs["unlike"] = keras.Input((1,), dtype="bool", name="unlike")
        log_odds = ops.where(inputs["unlike"], self._state["prior"], log_odds)
        return network.with_probabilities(inputs, log_odds)

    @property
    def _ridge(self) -> np.ndarray:
        """The weights of a linear classifier on the encoder's vectors."""
        return self._state["ridge"]

    @cached_property
    def _before_sigmoid(self) -> Any:
        from rumor_keras.utils.backend import keras

        return keras.Model(self.model.input, self.model.layers[-1].input).predict_on_batch

    def _unlike(self, corpus: Corpus) -> np.ndarray:
        posts = corpus if self.reads_replies else corpus.sources
        return self._languages.unlike(posts) if self._languages else np.zeros(len(corpus), bool)

    def _mixture(self, corpus: Corpus) -> np.ndarray:
        """Each post's share of the two sets, from the share of its word pairs that are known."""
        if not (familiar := self._state["familiar"]):
            return np.ones((len(corpus), 1), np.float32)
        features = self.features
        place = [channel.unit for channel in features.channels].index("word pairs")
        pairs = features.channels[place].counts(corpus, self.language, features.lemmas)
        known = features.tfidfs[place].counts(pairs).sum(axis=1)
        share = np.minimum(known / np.maximum(pairs.matrix.sum(axis=1), 1) / familiar, 1) ** 2
        return np.column_stack([share, 1 - share]).astype(np.float32)

    def _thread_inputs(self, corpus: Corpus) -> dict[str, np.ndarray]:
        """The source post's character n-grams, and the words of each group of replies."""
        from rumor_keras.pipeline.batches import bag_inputs

        groups, sizes = self._state["groups"], (1, 2) if self.language == "zh" else (3, 5)
        source = Channel("source", "characters", *sizes).counts(corpus, self.language)
        words = Channel("replies", "words").text_counts(corpus.texts, self.language)
        steps = self._deep["replies"].transform(words.pooled(group_posts(corpus, groups)))
        replies = steps[np.flatnonzero(np.arange(steps.shape[0]) % (groups + 1))]
        return {
            **bag_inputs("source", self._deep["source"].transform(source), (-1, 1)),
            **bag_inputs("replies", replies, (-1, groups)),
            "keep": np.arange(groups + 1) < corpus.posts.lengths[:, None],
        }

    def _words(self, corpus: Corpus) -> dict[str, np.ndarray]:
        """A bag of subwords for each distinct word, and each post as places among those."""
        from rumor_keras.pipeline.batches import bag_inputs

        tokens = raw_words(corpus.sources.texts, self.language)
        codes = tokens.codes.take(corpus.sources.text_ids).cut(self._state["max_words"])
        used, places = np.unique(codes.values, return_inverse=True)
        words = pc.replace_substring_regex(tokens.words.take(used), r"^(https?://[^/]*).*", r"\1")
        sizes = (1, 4) if self.language == "zh" else (3, 5)
        known = self._deep["subwords"].transform(subword_counts(words, *sizes))
        # Row 0 is an empty bag, for padding. An empty post is one such word: masks are never empty.
        bags = sparse.vstack([sparse.csr_array((1, known.shape[1])), known], format="csr")
        padded = codes.with_values(places + 1).padded().astype(np.int32)
        keep = (padded > 0) | (np.arange(padded.shape[1]) == 0)
        return bag_inputs("subwords", bags) | {"words": padded, "keep": keep}
