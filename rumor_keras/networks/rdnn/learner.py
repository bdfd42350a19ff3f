"""How the RDNN and its rivals are trained: as in its paper, on batches of like length."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.errors import InputError
from rumor_keras.learner import TrainingConfig
from rumor_keras.networks.attention import Attention, attention_layers, attention_weights
from rumor_keras.networks.learner import Builder
from rumor_keras.networks.paper import PaperLearner
from rumor_keras.networks.rdnn.builder import build_rdnn
from rumor_keras.networks.rdnn.preprocessor import RDNNPreprocessor
from rumor_keras.text.vocabulary import UNKNOWN
from rumor_keras.utils.backend import keras, tf
from rumor_keras.utils.console import notice
from rumor_keras.utils.settings import Count


@dataclass(frozen=True)
class RDNNTraining(TrainingConfig):
    optimizer: Any = "rmsprop"
    batch_size: Count = RDNNPreprocessor.default_batch_size


class RDNN(PaperLearner):
    training = RDNNTraining
    preprocessor_class = RDNNPreprocessor
    builder: ClassVar[Builder] = build_rdnn
    main_builder = build_rdnn
    not_settings = ("seed",)
    reads_replies = False
    prediction_batch_size = 256

    def attention(self, corpus: Corpus) -> list[Attention] | None:
        if not attention_layers(self.model):
            return None
        return attention_weights(self.model, self.preprocessor, corpus)

    def suit_input(self, network: keras.Model) -> None:
        """Pad to `max_words` for a network that cannot read a short batch."""
        super().suit_input(network)
        length, limit = network.input_shape[1], self.config.max_words
        if length not in (None, limit):
            raise InputError(f"the network takes {length} words; set max_words={length}")
        if self.config.padding == "longest" and (length or not self._reads_one_word(network)):
            notice(f"The network cannot read short posts, so all are padded to {limit} words")
            self.config = replace(self.config, padding="max_words")
            self.preprocessor.pad_to_max_words()

    def _reads_one_word(self, network: keras.Model) -> bool:
        if self.own_build is None:
            return True
        try:
            return bool(np.isfinite(network(np.full((1, 1), UNKNOWN, np.int32))).all())
        except (tf.errors.InvalidArgumentError, ValueError):
            return False
