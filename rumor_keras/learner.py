"""What every model can do, whether a network or not."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.utils.settings import Count, Fraction, Rate, checked

Config = TypeVar("Config")
History = dict[str, list[float]]


@dataclass(frozen=True)
class NoSettings:
    pass


@dataclass(frozen=True)
class TrainingConfig:
    """The settings that every network has.

    Args:
        optimizer: A Keras optimizer, or its name.
        learning_rate: For an optimizer that is given by name.
        batch_size: The number of events in a training step.
        patience: Stop after this many epochs with no better validation loss.
        max_epochs: Stop after this many epochs in any case.
        averaging: Validate and keep a moving average of the weights over epochs, in which the
            past has this share.
        fast: Use the fast layers and optimizers where they give the same result.
    """

    optimizer: Any = "adam"
    learning_rate: Rate = 0.001
    batch_size: Count = 32
    patience: Count = 3
    max_epochs: Count = 40
    averaging: Fraction = 0.0
    fast: bool = True


@dataclass(frozen=True)
class Schedule:
    """Exactly `epochs`; or else stop on validation, after `min_epochs`, and keep the best."""

    epochs: int | None = None
    min_epochs: int = 0
    callbacks: Sequence[Any] = ()


@dataclass(frozen=True)
class TrainingData:
    """The events that a model may learn from; `held_out` marks those that validate."""

    corpus: Corpus
    held_out: np.ndarray

    def parts(self) -> tuple[Corpus, Corpus]:
        """The training part and the validation part."""
        take = self.corpus.take
        return take(np.flatnonzero(~self.held_out)), take(np.flatnonzero(self.held_out))


class Learner(ABC, Generic[Config]):
    config_class: type = NoSettings
    reads_replies: ClassVar[bool] = True
    layer_settings: Sequence[str] = ()  # those that only its builder reads

    def __init__(self, options: dict[str, Any], language: str, seed: int) -> None:
        self.config: Config = checked(options, self.config_class)
        self.language = language
        self.seed = seed
        self.classes = 2  # their number; the detector sets it before `fit` and `restore`
        self.history: History = {}
        # Facts about the fit that a table may show, such as vector coverage.
        self.notes: dict[str, float] = {}

    @abstractmethod
    def fit(self, data: TrainingData, schedule: Schedule) -> None: ...

    @abstractmethod
    def log_odds(self, corpus: Corpus) -> np.ndarray:
        """With two classes one for each event, above 0 for a rumor; else `(events, classes)`."""
