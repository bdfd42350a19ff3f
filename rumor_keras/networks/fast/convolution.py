"""`MultiConv1D` on embedded words, with each distinct word of the batch multiplied once.

A convolution's output is a sum of one product for each tap: a neighbour's vector times that tap's
matrix. The product depends on the word and not on its place, and most words of a batch are repeats.
"""

from functools import cache
from typing import Any

import numpy as np

from rumor_keras.networks.fast.stock import computes_plainly
from rumor_keras.networks.layers import MultiConv1D
from rumor_keras.utils.backend import keras, tf

_BLANK = -1


def is_plain_convolution(layer: Any) -> bool:
    """`MultiConv1D` is ours, and its source may have been edited, so this tries it out."""
    if type(layer) is not MultiConv1D or not computes_plainly(layer):
        return False
    words = np.array([[1, 2, 1, 3, 0, 0]], np.int32)
    try:
        width = layer.convolutions[0].kernel.shape[1]
        sequence = np.random.default_rng(0).normal(size=(4, width)).astype(np.float32)[words]
        fast = FastConvolution(layer)(sequence, words > 0, words=words)
    except (tf.errors.OpError, ValueError, AttributeError):
        return False
    stock = layer(sequence, words > 0, training=True)
    same = fast.shape == stock.shape and np.allclose(fast, stock, rtol=1e-3, atol=1e-4)
    return same and not layer.losses


class FastConvolution(keras.layers.Layer):
    """Computes what `layer` does, for a `sequence` in which equal `words` have equal vectors."""

    def __init__(self, layer: MultiConv1D) -> None:
        super().__init__(dtype="float32")
        self.supports_masking = True
        self.layer = layer
        self.built = True

    def compute_output_spec(self, sequence: Any, *_: Any, **__: Any) -> Any:
        return keras.KerasTensor(self.layer.compute_output_shape(sequence.shape))

    def call(
        self, sequence: tf.Tensor, mask: Any = None, words: Any = None, sequence_mask: Any = None
    ) -> tf.Tensor:
        mask = sequence_mask if mask is None else mask
        words = tf.cast(words, tf.int32) % (2**31 - 1)  # an embedding allows negative indices
        words = words if mask is None else tf.where(tf.cast(mask, tf.bool), words, _BLANK)
        convolutions = self.layer.convolutions
        taps = tf.concat([convolution.kernel.value for convolution in convolutions], 0)
        sums = _traced(self.layer.widths, tuple(taps.shape))(sequence, taps, words)
        biases = tf.concat([convolution.bias.value for convolution in convolutions], 0)
        return tf.nn.relu(tf.nn.bias_add(sums, biases))


@cache
def _traced(widths: tuple[int, ...], shape: tuple[int, ...]) -> Any:
    """Shared by all models of these sizes, as TensorFlow never frees a graph's custom gradient."""
    sequence, words = tf.TensorSpec([None, None, shape[1]]), tf.TensorSpec([None, None], tf.int32)
    return tf.function(
        lambda sequence, taps, words: _convolve(sequence, taps, words, widths),
        input_signature=[sequence, tf.TensorSpec(shape), words],
        autograph=False,
    )


def _convolve(
    sequence: tf.Tensor, taps: tf.Tensor, words: tf.Tensor, widths: tuple[int, ...]
) -> tf.Tensor:
    """`taps` is `(taps, in, filters)`. A word that is `_BLANK` reads as zeros."""
    # As in "same" padding, an even width looks further ahead than back.
    offsets = np.concatenate([np.arange(w) - (w - 1) // 2 for w in widths]).astype(np.int32)
    owners = np.repeat(np.arange(len(widths), dtype=np.int32), widths)
    _, features, filters = taps.shape
    batch, time = tf.unstack(tf.shape(words))
    margin = max(widths) // 2

    distinct, places = tf.unique(tf.concat([[_BLANK], tf.reshape(words, [-1])], 0))
    places, count = places[1:], tf.size(distinct)  # the blank has place 0
    first_uses = tf.math.unsorted_segment_min(tf.range(batch * time), places, count)[1:]
    framed = tf.pad(tf.reshape(places, [batch, time]), [[0, 0], [margin, margin]])
    neighbours = tf.gather(framed, tf.range(time)[:, None] + margin + offsets, axis=1)
    rows = tf.reshape(neighbours * len(offsets) + np.arange(len(offsets)), [-1])
    targets = tf.reshape(tf.range(batch * time)[:, None] * len(widths) + owners, [-1])

    @tf.custom_gradient
    def convolve(sequence: tf.Tensor, taps: tf.Tensor) -> Any:
        vectors = tf.gather(tf.reshape(sequence, [-1, features]), first_uses)
        vectors = tf.pad(vectors, [[1, 0], [0, 0]])
        side_by_side = tf.reshape(tf.transpose(taps, (1, 0, 2)), [features, -1])
        products = tf.reshape(vectors @ side_by_side, [-1, filters])
        sums = tf.sparse.segment_sum(products, rows, targets)

        def gradients(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            """The sequence gets a gradient for each use of a word, as the optimizer needs them."""
            blanks = tf.math.count_nonzero(places == 0, dtype=tf.int32)
            uses = tf.argsort(tf.cast(places, tf.float32), stable=True)[blanks:]  # word by word
            steps = (uses % time)[:, None] - offsets
            readers = (uses[:, None] - offsets) * len(widths) + owners
            with_zeros = tf.pad(tf.reshape(upstream, [-1, filters]), [[1, 0], [0, 0]])
            by_use = tf.gather(with_zeros, tf.where((steps >= 0) & (steps < time), readers + 1, 0))
            by_use = tf.reshape(by_use, [-1, len(offsets) * filters])
            by_word = tf.sparse.segment_sum(
                by_use, tf.range(tf.size(uses)), tf.gather(places, uses), num_segments=count
            )
            own = by_use @ tf.reshape(tf.transpose(taps, (0, 2, 1)), [-1, features])
            own = tf.scatter_nd(uses[:, None], own, [batch * time, features])
            by_tap = tf.matmul(vectors, by_word, transpose_a=True)
            return (
                tf.reshape(own, [batch, time, features]),
                tf.transpose(tf.reshape(by_tap, [features, -1, filters]), (1, 0, 2)),
            )

        return tf.reshape(sums, [batch, time, len(widths) * filters]), gradients

    return convolve(sequence, taps)
