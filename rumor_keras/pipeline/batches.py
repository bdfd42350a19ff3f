"""Encoded events, cut into batches only when a network asks for them."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rumor_keras.utils.backend import tf

Inputs = dict[str, np.ndarray]
_BATCHES_A_POOL = 32


@dataclass(frozen=True)
class Examples:
    """`inputs(events)` makes one batch. With `lengths`, like lengths are batched together."""

    size: int
    inputs: Callable[[np.ndarray], Inputs]
    lengths: np.ndarray | None = None

    def in_order(self, batch_size: int) -> list[np.ndarray]:
        if self.lengths is None:
            return _chunks(np.arange(self.size), batch_size)
        return _chunks(np.argsort(self.lengths, kind="stable"), batch_size)

    def shuffled(self, batch_size: int, rng: np.random.Generator) -> list[np.ndarray]:
        order = rng.permutation(self.size)
        if self.lengths is not None:
            # Sorting only within pools leaves the batches different in every epoch.
            pools = np.arange(self.size) // (batch_size * _BATCHES_A_POOL)
            order = order[np.lexsort((self.lengths[order], pools))]
        batches = _chunks(order, batch_size)
        return [batches[place] for place in rng.permutation(len(batches))]


def _chunks(order: np.ndarray, size: int) -> list[np.ndarray]:
    return [order[start : start + size] for start in range(0, len(order), size)]


def step_rows(events: np.ndarray, steps: int) -> np.ndarray:
    """The rows of these events in a table that has `steps` rows an event."""
    return (events[:, None] * steps + np.arange(steps)).ravel()


def bag_inputs(name: str, rows: sparse.csr_array, shape: tuple[int, ...] = (-1,)) -> Inputs:
    """Sparse rows as the three arrays that `EmbeddingBag` reads."""
    return {
        f"{name}_ids": rows.indices.astype(np.int32),
        f"{name}_weights": rows.data.astype(np.float32),
        f"{name}_lengths": np.diff(rows.indptr).astype(np.int32).reshape(shape),
    }


def prefetched(
    batch: Callable[[int], Inputs], count: int, signature: dict[str, tf.TensorSpec]
) -> tf.data.Dataset:
    """Batches 0 to `count`, each prepared while the network trains on those before it.

    The caller must keep `batch` alive.
    """
    # TensorFlow 2.20 never lets go of `arrays`, which must therefore hold no corpus or model.
    weak_batch = weakref.proxy(batch)

    def arrays(number: int) -> list[np.ndarray]:
        made = weak_batch(number)
        return [
            made[name].astype(s.dtype.as_numpy_dtype, copy=False) for name, s in signature.items()
        ]

    # `Dataset.from_generator` takes several times longer to check a batch than we take to cut it.
    def tensors(number: tf.Tensor) -> dict[str, tf.Tensor]:
        found = tf.numpy_function(arrays, [number], [spec.dtype for spec in signature.values()])
        named = zip(signature, found, strict=True)
        return {name: tf.ensure_shape(tensor, signature[name].shape) for name, tensor in named}

    options = tf.data.Options()
    # There is nothing to tune, and the end of a pass can wait seconds for the tuner to wake up.
    options.autotune.enabled = False
    untraced = tf.autograph.experimental.do_not_convert(tensors)
    return tf.data.Dataset.range(count).map(untraced).prefetch(2).with_options(options)
