"""What every model can do, whether a network or not."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.errors import InputError, require_choice

Config = TypeVar("Config")
History = dict[str, list[float]]


@dataclass(frozen=True)
class NoSettings:
    pass


@dataclass(frozen=True)
class Schedule:
    """Exactly `epochs`; or else stop on validation, after `min_epochs`, and keep the best."""

    epochs: int | None = None
    min_epochs: int = 0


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
    config_class: ClassVar[type] = NoSettings
    reads_replies: ClassVar[bool] = True

    def __init__(self, options: dict[str, Any], language: str, seed: int) -> None:
        for name in options:
            require_choice("setting", name, [field.name for field in fields(self.config_class)])
        try:
            self.config: Config = msgspec.convert(options, self.config_class)
        except msgspec.ValidationError as error:
            raise InputError(f"bad setting: {error}") from None
        self.language = language
        self.seed = seed
        self.history: History = {}
        # Facts about the fit that a table may show, such as vector coverage.
        self.notes: dict[str, float] = {}

    @abstractmethod
    def fit(self, data: TrainingData, schedule: Schedule) -> None: ...

    @abstractmethod
    def log_odds(self, corpus: Corpus) -> np.ndarray:
        """One for each event; above 0 means rumor."""
