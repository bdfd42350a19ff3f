"""`MultiConv1D(Embedding(words))`, with each distinct word of the batch multiplied once.

A convolution's output is a sum of one product a tap: a neighbour's vector times that tap's matrix.
The product depends on the word and not on its place, and most words of a batch are repeats.
"""

from typing import Any

import numpy as np

from rumor_keras.models.layers import MultiConv1D
from rumor_keras.utils.backend import keras, tf

_BLANK = -1


class WordConvolution(keras.layers.Layer):
    def __init__(
        self, embedding: keras.layers.Embedding, layer: MultiConv1D, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.embedding = embedding
        self.layer = layer
        self.built = True

    def compute_output_spec(self, words: Any, keep: Any) -> Any:
        return keras.KerasTensor(self.layer.compute_output_shape((*words.shape, None)))

    def call(self, words: tf.Tensor, keep: tf.Tensor) -> tf.Tensor:
        widths, convolutions = self.layer.widths, self.layer.convolutions
        batch, time = tf.unstack(tf.shape(words))
        margin = max(widths) // 2
        words = tf.where(keep, tf.cast(words, tf.int32), _BLANK)
        framed = tf.pad(words, [[0, 0], [margin] * 2], "CONSTANT", _BLANK)
        distinct, places = tf.unique(tf.reshape(framed, [-1]))
        vectors = tf.gather(self.embedding.embeddings.value, tf.maximum(distinct, 0))
        vectors *= tf.cast(distinct != _BLANK, vectors.dtype)[:, None]

        taps = tf.concat([convolution.kernel.value for convolution in convolutions], 0)
        side_by_side = tf.reshape(tf.transpose(taps, (1, 0, 2)), [vectors.shape[1], -1])
        products = tf.reshape(vectors @ side_by_side, [-1, self.layer.filters])

        # As in "same" padding, an even width looks further ahead than back.
        offsets = np.concatenate([np.arange(width) - (width - 1) // 2 for width in widths])
        neighbours = tf.range(time)[:, None] + margin + offsets
        rows = tf.gather(tf.reshape(places, [batch, -1]), neighbours, axis=1)
        rows = rows * len(offsets) + np.arange(len(offsets))
        owners = np.repeat(np.arange(len(widths)), widths)
        outputs = tf.range(batch * time)[:, None] * len(widths) + owners
        sums = tf.sparse.segment_sum(products, tf.reshape(rows, [-1]), tf.reshape(outputs, [-1]))

        biases = tf.concat([convolution.bias.value for convolution in convolutions], 0)
        return tf.nn.relu(tf.nn.bias_add(tf.reshape(sums, [batch, time, *biases.shape]), biases))
