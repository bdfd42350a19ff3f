"""Custom layers. Keras's convolutions and RNNs drop masks, so these take theirs as an input.

A `keep` input is a boolean `(batch, time)` tensor that is false on padding.
"""

from collections.abc import Sequence
from typing import Any

from rumor_keras.utils.backend import keras

ops = keras.ops
Tensor = Any
Shape = tuple[Any, ...]  # sizes, or None where any size will do
_FAR_BELOW = -1e9
_serializable = keras.saving.register_keras_serializable("rumor_keras")


@_serializable
class MultiConv1D(keras.layers.Layer):
    """ReLU convolutions of several widths, side by side. Padding reads as zeros.

    `(batch, time, in), keep` to `(batch, time, filters * len(widths))`.
    """

    def __init__(self, filters: int, widths: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters = filters
        self.widths = tuple(widths)
        self.convolutions = [
            keras.layers.Conv1D(filters, width, padding="same", activation="relu", name=f"conv{n}")
            for n, width in enumerate(widths)
        ]

    def build(self, sequence_shape: Shape) -> None:
        for convolution in self.convolutions:
            convolution.build(sequence_shape)

    def call(self, sequence: Tensor, keep: Tensor) -> Tensor:
        sequence = sequence * ops.cast(keep[..., None], sequence.dtype)
        return ops.concatenate([convolve(sequence) for convolve in self.convolutions], axis=-1)

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return (*sequence_shape[:-1], self.filters * len(self.widths))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"filters": self.filters, "widths": self.widths}


@_serializable
class SequenceAttention(keras.layers.Layer):
    """Reweights the steps of `H` by `softmax(W2 tanh(W1 H))`. Padding gets weight 0.

    The weights are scaled to a mean of 1, so that a long text does not fade.
    `(batch, time, features), keep` to the same shape.
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def build(self, sequence_shape: Shape) -> None:
        self.w1 = self.add_weight(shape=(sequence_shape[-1], self.units), name="w1")
        self.w2 = self.add_weight(shape=(self.units, 1), name="w2")

    def attention(self, sequence: Tensor, keep: Tensor) -> Tensor:
        """`(batch, time)` weights that add up to 1."""
        scores = ops.matmul(ops.tanh(ops.matmul(sequence, self.w1)), self.w2)[..., 0]
        return ops.softmax(ops.where(keep, scores, _FAR_BELOW)) * ops.cast(keep, scores.dtype)

    def call(self, sequence: Tensor, keep: Tensor) -> Tensor:
        steps = ops.sum(ops.cast(keep, sequence.dtype), axis=1, keepdims=True)
        return sequence * (self.attention(sequence, keep) * steps)[..., None]

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return sequence_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units}


@_serializable
class HybridPooling(keras.layers.Layer):
    """HPOOL: the maximum and the average over time, joined. Padding enters neither.

    `(batch, time, features), keep` to `(batch, features * len(pools))`.
    """

    def __init__(self, pools: Sequence[str] = ("max", "average"), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pools = tuple(pools)

    def call(self, sequence: Tensor, keep: Tensor) -> Tensor:
        present = ops.cast(keep[..., None], sequence.dtype)
        steps = ops.sum(present, axis=1)
        pooled = []
        if "max" in self.pools:
            largest = ops.max(sequence + (1 - present) * _FAR_BELOW, axis=1)
            pooled.append(largest * ops.minimum(steps, 1))
        if "average" in self.pools:
            pooled.append(ops.sum(sequence * present, axis=1) / ops.maximum(steps, 1))
        return ops.concatenate(pooled, axis=-1)

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return (sequence_shape[0], sequence_shape[-1] * len(self.pools))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"pools": self.pools}


@_serializable
class EmbeddingBag(keras.layers.Layer):
    """The weighted sum of each bag's embeddings: a dense layer for sparse rows.

    `ids` and `weights` hold all the bags end to end, and `lengths` gives the size of each.
    The output has the shape of `lengths`, with `output_dim` added.
    """

    def __init__(self, input_dim: int, output_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.input_dim = input_dim
        self.output_dim = output_dim

    def build(self, ids_shape: Shape) -> None:
        self.embeddings = self.add_weight(
            shape=(max(self.input_dim, 1), self.output_dim),
            initializer="random_normal",
            name="embeddings",
        )

    def call(self, ids: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        sizes = ops.reshape(lengths, (-1,))
        bag_count = ops.shape(sizes)[0]
        bags = ops.repeat(ops.arange(bag_count, dtype="int32"), sizes)
        vectors = ops.take(self.embeddings, ids, axis=0) * weights[:, None]
        sums = ops.segment_sum(vectors, bags, num_segments=bag_count)
        return ops.reshape(sums, (-1, *lengths.shape[1:], self.output_dim))

    def compute_output_shape(
        self, ids_shape: Shape, weights_shape: Shape, lengths_shape: Shape
    ) -> Shape:
        return (*lengths_shape, self.output_dim)

    def get_config(self) -> dict[str, Any]:
        sizes = {"input_dim": self.input_dim, "output_dim": self.output_dim}
        return super().get_config() | sizes


def bag_input(name: str, steps: tuple[int, ...] = ()) -> dict[str, Tensor]:
    """The three model inputs of one `EmbeddingBag`, by name and in its order."""
    parts = {"ids": ((), "int32"), "weights": ((), "float32"), "lengths": (steps, "int32")}
    return {
        f"{name}_{part}": keras.Input(shape, dtype=dtype, name=f"{name}_{part}")
        for part, (shape, dtype) in parts.items()
    }
