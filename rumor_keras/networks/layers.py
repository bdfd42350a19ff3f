"""Our own layers.

The first three skip padding. Call them with `mask=`, a boolean `(batch, time)` tensor that is false
on padding. Without it they use the mask that Keras hands on, and without that, every step counts.
"""

from collections.abc import Sequence
from typing import Any

from rumor_keras.errors import require_choice
from rumor_keras.text.vocabulary import PADDING, UNKNOWN
from rumor_keras.utils.backend import keras, tf

ops = keras.ops
Tensor = Any
Shape = tuple[Any, ...]  # sizes, or None where any size will do
# Adagrad at 0.001 moves a weight so little that Keras's start, up to 0.05, would stay as noise.
_FIRST_EMBEDDING = 0.01
_serializable = keras.saving.register_keras_serializable("rumor_keras")


def _present(sequence: Tensor, mask: Tensor | None) -> Tensor:
    """`(batch, time)`: 1 on a word and 0 on padding."""
    return ops.ones_like(sequence[..., 0]) if mask is None else ops.cast(mask, sequence.dtype)


def _lowest_on_padding(values: Tensor, present: Tensor) -> Tensor:
    """The lowest number of their own type, as float16 cannot hold a number like -1e9."""
    return ops.where(present > 0, values, tf.constant(values.dtype.min, values.dtype))


@_serializable
class MultiConv1D(keras.layers.Layer):
    """ReLU convolutions of several widths, side by side. Padding reads as zeros.

    Args:
        filters: The number of filters of each width.
        widths: The number of steps that each kind of filter reads at once.

    >>> MultiConv1D(128, widths=(3, 4, 5))(keras.Input((None, 300))).shape
    (None, None, 384)
    """

    def __init__(self, filters: int, widths: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.filters = filters
        self.widths = tuple(widths)
        self.convolutions = [
            keras.layers.Conv1D(
                filters,
                width,
                padding="same",
                data_format="channels_last",  # whatever keras.json says about images
                activation="relu",
                dtype=self.dtype_policy,
                name=f"conv{number}",
            )
            for number, width in enumerate(widths)
        ]

    def build(self, sequence_shape: Shape) -> None:
        for convolution in self.convolutions:
            convolution.build(sequence_shape)

    def call(self, sequence: Tensor, mask: Tensor | None = None) -> Tensor:
        sequence = sequence * _present(sequence, mask)[..., None]
        return ops.concatenate([convolve(sequence) for convolve in self.convolutions], axis=-1)

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return (*sequence_shape[:-1], self.filters * len(self.widths))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"filters": self.filters, "widths": self.widths}


@_serializable
class SequenceAttention(keras.layers.Layer):
    """Reweights the steps of `H` by `softmax(W2 tanh(W1 H))`. Padding gets weight 0.

    The weights are scaled to a mean of 1, so that a long text does not fade.

    Args:
        units: The hidden size, between `W1` and `W2`.

    >>> SequenceAttention(64)(keras.Input((None, 384))).shape
    (None, None, 384)
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.units = units

    def build(self, sequence_shape: Shape) -> None:
        self.w1 = self.add_weight(shape=(sequence_shape[-1], self.units), name="w1")
        self.w2 = self.add_weight(shape=(self.units, 1), name="w2")

    def attention(self, sequence: Tensor, mask: Tensor | None = None) -> Tensor:
        """`(batch, time)` weights that add up to 1."""
        scores = ops.matmul(ops.tanh(ops.matmul(sequence, self.w1)), self.w2)[..., 0]
        present = _present(sequence, mask)
        scores = _lowest_on_padding(scores, present)
        # Written out, as Keras's softmax warns about a post of one word.
        powers = ops.exp(scores - ops.stop_gradient(ops.max(scores, axis=1, keepdims=True)))
        return ops.multiply(powers / ops.sum(powers, axis=1, keepdims=True), present)

    def call(self, sequence: Tensor, mask: Tensor | None = None) -> Tensor:
        steps = ops.sum(_present(sequence, mask), axis=1, keepdims=True)
        return sequence * (self.attention(sequence, mask) * steps)[..., None]

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return sequence_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units}


@_serializable
class HybridPooling(keras.layers.Layer):
    """HPOOL: the maximum and the average over time, joined. Padding enters neither.

    Args:
        pools: `max`, `average` or both.

    >>> HybridPooling()(keras.Input((None, 64))).shape
    (None, 128)
    """

    def __init__(self, pools: Sequence[str] = ("max", "average"), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for pool in pools:
            require_choice("pool", pool, ("max", "average"))
        self.pools = tuple(pools)

    def call(self, sequence: Tensor, mask: Tensor | None = None) -> Tensor:
        present = _present(sequence, mask)[..., None]
        steps = ops.sum(present, axis=1)
        pooled = []
        if "max" in self.pools:
            largest = ops.max(_lowest_on_padding(sequence, present), axis=1)
            pooled.append(largest * ops.minimum(steps, 1))
        if "average" in self.pools:
            pooled.append(ops.sum(sequence * present, axis=1) / ops.maximum(steps, 1))
        return ops.concatenate(pooled, axis=-1)

    def compute_mask(self, sequence: Tensor, mask: Tensor | None = None) -> None:
        """The time axis is gone, and the mask with it."""

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return (sequence_shape[0], sequence_shape[-1] * len(self.pools))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"pools": self.pools}


@_serializable
class MeanEmbedding(keras.layers.Layer):
    """The average embedding of the words along the last axis. Padding (index 0) is left out.

    It equals `Embedding` and then a masked average, but never embeds the padding, which for one
    batch of the DRNN would take more than a gigabyte. A row with no words gives zeros.

    Args:
        input_dim: The number of word indices. A larger index reads as the unknown word (1).
        output_dim: The width of the embedding.

    >>> MeanEmbedding(20_000, 100)(keras.Input((33, 3000))).shape
    (None, 33, 100)
    """

    def __init__(self, input_dim: int, output_dim: int, **kwargs: Any) -> None:
        # A cast to 16 bits, under mixed precision, would change the indices.
        super().__init__(**(kwargs | {"autocast": False}))
        self.supports_jit = False  # the number of words differs from batch to batch
        self.input_dim = input_dim
        self.output_dim = output_dim

    def build(self, indices_shape: Shape) -> None:
        start = keras.initializers.RandomUniform(-_FIRST_EMBEDDING, _FIRST_EMBEDDING)
        self.embeddings = self.add_weight(
            shape=(self.input_dim, self.output_dim), initializer=start, name="embeddings"
        )

    def call(self, indices: Tensor) -> Tensor:
        shape, flat = tf.shape(indices), tf.reshape(indices, [-1])
        places = tf.where(flat != PADDING)[:, 0]
        rows = tf.cast(places // tf.cast(shape[-1], tf.int64), tf.int32)
        vectors, uses = self.look_up(tf.gather(flat, places))
        means = tf.sparse.segment_mean(vectors, uses, rows, num_segments=tf.reduce_prod(shape[:-1]))
        means = tf.reshape(means, tf.concat([shape[:-1], [self.output_dim]], 0))
        means = tf.ensure_shape(means, self.compute_output_shape(indices.shape))
        return tf.cast(means, self.compute_dtype)

    def look_up(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """The vector of each distinct word, and the place of each of `words` among them.

        A word is looked up only once, so that the optimizer gets one gradient for it.
        """
        words = tf.cast(words, tf.int32)
        distinct, uses = tf.unique(tf.where(words < self.input_dim, words, UNKNOWN))
        return tf.gather(self.embeddings.value, distinct), uses

    def compute_output_shape(self, indices_shape: Shape) -> Shape:
        return (*indices_shape[:-1], self.output_dim)

    def get_config(self) -> dict[str, Any]:
        sizes = {"input_dim": self.input_dim, "output_dim": self.output_dim}
        return super().get_config() | sizes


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
