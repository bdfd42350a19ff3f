"""How the DRNN is trained: as in its paper, on input that stays unpadded where it can."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.learner import TrainingConfig
from rumor_keras.networks.drnn.builder import EMBEDDED_WORDS, build_drnn
from rumor_keras.networks.drnn.preprocessor import DRNNPreprocessor
from rumor_keras.networks.fast.bands import cut_into_bands
from rumor_keras.networks.fast.swap import with_fast_layers
from rumor_keras.networks.fast.unpadded import share_batch, word_shares
from rumor_keras.networks.paper import PaperLearner
from rumor_keras.pipeline.batches import Examples, Inputs, Signature, step_rows
from rumor_keras.utils.backend import keras, tf
from rumor_keras.utils.settings import Count


@dataclass(frozen=True)
class DRNNTraining(TrainingConfig):
    optimizer: Any = "adagrad"
    batch_size: Count = DRNNPreprocessor.default_batch_size
    patience: Count = 5


class DRNN(PaperLearner):
    training = DRNNTraining
    preprocessor_class = DRNNPreprocessor
    builder = main_builder = build_drnn
    # A run or `predict(hours=)` filters the corpus itself, in the same way for every model.
    # No detector that can be saved gets the `numbering` that may leak labels.
    not_settings = ("hours", "followers", "numbering", "language", "seed")

    def speed_up(self, network: keras.Model) -> keras.Model:
        return with_fast_layers(network, bands=True) if self.config.fast else network

    @property
    def signature(self) -> Signature:
        if not self._reads_unpadded:
            return super().signature
        return {i.name: tf.TensorSpec(i.shape, i.dtype) for i in self.forward.inputs}

    def examples(self, corpus: Corpus) -> Examples:
        if not self._reads_unpadded:
            return super().examples(corpus)
        encoded = self.preprocessor.encode(corpus)
        steps, width = self.config.groups + 1, self.config.group_length
        if "shares" in self.signature:
            shares = word_shares(encoded, self.preprocessor.vocabulary_size)
            return Examples(len(corpus), lambda e: share_batch(shares[step_rows(e, steps)], steps))

        def inputs(events: np.ndarray) -> Inputs:
            return cut_into_bands(encoded.take(step_rows(events, steps)), steps, width)

        return Examples(len(corpus), inputs)

    def prediction_batches(self, examples: Examples) -> list[np.ndarray]:
        """An embedding of a padded batch can take gigabytes, so batches stay as in training."""
        size = self.prediction_batch_size if self._reads_unpadded else self.config.batch_size
        return examples.in_order(size)

    @property
    def _reads_unpadded(self) -> bool:
        return len(self.forward.inputs) > 1


class DSRNN(DRNN):
    preset: ClassVar = {"cell": "simple"}


class DGRU(DRNN):
    preset: ClassVar = {"cell": "gru"}


class DLSTM(DRNN):
    preset: ClassVar = {"cell": "lstm"}


_EMBEDDING = {"embedding": True, "vocabulary_size": EMBEDDED_WORDS}


class DSRNNWithEmbedding(DRNN):
    preset = DSRNN.preset | _EMBEDDING


class DGRUWithEmbedding(DRNN):
    preset = DGRU.preset | _EMBEDDING


class DLSTMWithEmbedding(DRNN):
    preset = DLSTM.preset | _EMBEDDING
