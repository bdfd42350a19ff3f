"""The callbacks that `Detector` passes to `fit`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rumor_keras.errors import InputError
from rumor_keras.utils.backend import keras
from rumor_keras.utils.console import notice

Logs = dict[str, float]
_LEAST_GAIN = 1e-4


class EarlyStopping(keras.callbacks.EarlyStopping):
    """Keeps the best epoch, and does not stop before `min_epochs`.

    Keras's `start_from_epoch` would also forget a better epoch before that one.
    """

    def __init__(self, patience: int, min_epochs: int) -> None:
        super().__init__(min_delta=_LEAST_GAIN, mode="min", restore_best_weights=True)
        self._patience = patience
        self._min_epochs = min_epochs

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self.patience = self._patience if epoch + 1 >= self._min_epochs else math.inf
        super().on_epoch_end(epoch, logs)


class LastEpoch(keras.callbacks.Callback):
    """Keeps the weights of the last epoch, which `EarlyStopping` replaces with the best."""

    def __init__(self, min_epochs: int) -> None:
        super().__init__()
        self._min_epochs = min_epochs
        self._weights: list[np.ndarray] = []

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        if epoch + 1 >= self._min_epochs:
            self._weights = self.model.get_weights()

    def restore(self) -> None:
        self.model.set_weights(self._weights)


class Progress(keras.callbacks.Callback):
    """Prints a line for each epoch on standard error, and refuses a loss that is not a number."""

    def __init__(self, advance: Callable[[float], None]) -> None:
        super().__init__()
        self._advance = advance

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if not np.isfinite([logs.get("loss", 0), logs.get("val_loss", 0)]).all():
            raise InputError("training diverged; lower the learning rate")
        shown = (f"{name} {value:.3f}" for name, value in logs.items() if np.ndim(value) == 0)
        notice(f"epoch {epoch + 1}: {', '.join(shown)}")
        self._advance(1)


class WeightAveraging(keras.callbacks.Callback):
    """Validates and keeps a moving average of the weights over epochs.

    The past has the share `decay`. Training itself goes on from the latest weights.
    """

    def __init__(self, decay: float) -> None:
        super().__init__()
        self._decay = decay
        self._latest: list[np.ndarray] = []
        self._average: list[np.ndarray] = []

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        if self._latest:
            self.model.set_weights(self._latest)

    def on_test_begin(self, logs: Any = None) -> None:
        self._latest = self.model.get_weights()
        pairs = zip(self._average or self._latest, self._latest, strict=True)
        self._average = [self._decay * old + (1 - self._decay) * new for old, new in pairs]
        self.model.set_weights(self._average)
