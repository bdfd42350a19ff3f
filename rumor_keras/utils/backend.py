"""TensorFlow and Keras, imported without their start-up noise."""

import gc
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from rumor_keras.errors import InputError


@contextmanager
def _silenced_stderr() -> Iterator[None]:
    """TensorFlow's C++ code writes to file descriptor 2 before it reads its log level."""
    sys.stderr.flush()
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """The garbage collector finds nothing during the import, but takes a quarter of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


os.environ["KERAS_BACKEND"] = "tensorflow"  # the pipeline and the fast layers need it
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
with _silenced_stderr(), _without_garbage_collection():
    import keras
    import tensorflow as tf

    tf.config.list_physical_devices()
tf.get_logger().setLevel("ERROR")
if keras.backend.backend() != "tensorflow":
    raise InputError(
        f"Keras is already running on {keras.backend.backend()}, and rumor_keras needs TensorFlow; "
        "set KERAS_BACKEND=tensorflow and start Python again"
    )
# Keras 3.16's recurrent layers use a mask but do not pass it on, so our builders pass it.
warnings.filterwarnings(
    "ignore", r"Layer .*\(of type (LSTM|GRU|Bidirectional)\) was passed .* mask"
)

__all__ = ["keras", "tf"]
