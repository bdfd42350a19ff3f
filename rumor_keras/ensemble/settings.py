"""The settings of our two models. docs/models.md describes the parts that they switch."""

from dataclasses import dataclass
from typing import Literal

from rumor_keras.learner import TrainingConfig
from rumor_keras.utils.settings import Count, Fraction, Rate


@dataclass(frozen=True)
class LinearConfig:
    """The settings of the n-gram and encoder paths.

    Args:
        paths: `linear` uses the n-grams and the encoder, `deep` a neural network, and `both` all.
        encoder: `auto`, `none`, a folder or a Hugging Face name.
        emphasis: Weight each n-gram by its naive Bayes log-count ratio.
        word_pairs: Use pairs of nearby words as features.
        shapes: Use patterns of capitals, letters, digits and punctuation as features.
        caution: Add strongly regularized classifiers, and rely on them for unfamiliar posts.
    """

    paths: Literal["linear", "deep", "both"] = "linear"
    encoder: str = "auto"
    emphasis: bool = True
    word_pairs: bool = True
    shapes: bool = True
    caution: bool = True


@dataclass(frozen=True)
class PlusConfig(LinearConfig, TrainingConfig):
    """The other settings are the deep path's."""

    embedding_dim: Count = 64
    rnn_units: Count = 32
    dropout: Fraction = 0.5
    learning_rate: Rate = 0.002
    averaging: Fraction = 0.6
    patience: Count = 2
    max_epochs: Count = 20


@dataclass(frozen=True)
class DRNNPlusConfig(PlusConfig):
    """`early_cuts` also trains on the starts of threads, so that one model serves every hour."""

    early_cuts: bool = True
    groups: Count = 8
    embedding_dim: Count = 128
    dropout: Fraction = 0.3


@dataclass(frozen=True)
class RDNNPlusConfig(PlusConfig):
    max_words: Count = 100
    filters: Count = 32
    batch_size: Count = 64
    word_dropout: Fraction = 0.3
