"""The first three layers of the DRNN with an embedding, on groups that were never padded.

A group's average embedding is one sparse product: each distinct word's share of the group, times
that word's vector. The empty groups all give the same row, which is computed once.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from rumor_keras.networks.fast.bands import block_height, project
from rumor_keras.networks.fast.stock import computes_plainly
from rumor_keras.networks.layers import MeanEmbedding
from rumor_keras.utils.backend import keras, tf
from rumor_keras.utils.ragged import Ragged


def is_plain_mean_embedding(layer: Any) -> bool:
    """`MeanEmbedding` is ours, and its source may have been edited, so this tries it out."""
    if type(layer) is not MeanEmbedding or not computes_plainly(layer):
        return False
    stock = layer(np.array([[[2, 1, 2, 0]]], np.float32), training=True)
    vectors, uses = layer.look_up(np.array([2, 1, 2]))
    mean = np.mean(tf.gather(vectors, uses), axis=0)[None, None]
    return stock.shape == mean.shape and np.allclose(stock, mean, atol=1e-7) and not layer.losses


def share_inputs(steps: int) -> dict[str, Any]:
    """The model inputs for what `share_batch` gives."""
    whole = {"words": (), "columns": (), "offsets": (), "places": (steps,)}
    inputs = {name: keras.Input(shape, dtype="int32", name=name) for name, shape in whole.items()}
    return inputs | {"shares": keras.Input((), name="shares")}


def word_shares(groups: Ragged, vocabulary_size: int) -> sparse.csr_array:
    """A row for each group, with each word's share of that group."""
    arrays = np.ones(len(groups.values), np.float32), groups.values, groups.offsets
    counts = sparse.csr_array(arrays, shape=(len(groups), vocabulary_size))
    shares = counts.tocsc().tocsr()  # two counting sorts, which are quicker than sorting each row
    shares.sum_duplicates()
    shares.data /= np.repeat(groups.lengths, np.diff(shares.indptr))
    return shares


def share_batch(shares: sparse.csr_array, steps: int) -> dict[str, np.ndarray]:
    """Rows of `word_shares`, as a CSR matrix with a column for each of the batch's `words`.

    `places` gives each group's row in that matrix. The empty groups share the row after the last.
    """
    filled = np.diff(shares.indptr) > 0
    count = np.count_nonzero(filled)
    offsets = np.full(block_height(count) + 1, shares.nnz, np.int32)
    offsets[:count] = shares.indptr[:-1][filled]
    words = np.flatnonzero(np.bincount(shares.indices)).astype(np.int32)
    columns = np.zeros(shares.shape[1], np.int32)
    columns[words] = np.arange(len(words))
    places = np.where(filled, np.cumsum(filled) - 1, count).astype(np.int32)
    return {
        "words": words,
        "shares": shares.data,
        "columns": columns.take(shares.indices),
        "offsets": offsets,
        "places": places.reshape(-1, steps),
    }


class EmbeddedProjection(keras.layers.Layer):
    """Computes `dense(norm(embedding(x)))` for each distinct place of the `share_inputs` of `x`."""

    def __init__(
        self,
        embedding: MeanEmbedding,
        norm: keras.layers.BatchNormalization,
        dense: keras.layers.Dense,
    ) -> None:
        super().__init__(dtype="float32")
        self.embedding = embedding
        self.norm = norm
        self.dense = dense
        self.built = True

    def compute_output_spec(self, *_: Any, **__: Any) -> Any:
        return keras.KerasTensor((None, self.dense.units))

    def call(self, inputs: dict[str, tf.Tensor], training: bool | None = None) -> tf.Tensor:
        vectors, uses = self.embedding.look_up(inputs["words"])
        matrix = inputs["shares"], inputs["columns"], inputs["offsets"]
        means = _sparse_product(self.embedding.output_dim)(vectors, uses, *matrix)
        return project(self.norm, self.dense, [means], tf.size(inputs["places"]), training)


@cache
def _sparse_product(width: int) -> Callable[..., tf.Tensor]:
    """A function for `matrix @ vectors[uses]`, in SciPy, which is three times quicker at it.

    All models of this width share it, as TensorFlow never frees a graph's custom gradient.
    """

    def multiply(dense: tf.Tensor, others: Sequence[tf.Tensor], transposed: bool) -> tf.Tensor:
        def in_scipy(dense: np.ndarray, uses: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
            shares, columns, offsets = arrays
            shape = len(offsets) - 1, uses.max(initial=-1) + 1
            rows = sparse.csr_array((shares, uses.take(columns), offsets), shape=shape)
            return (rows.T if transposed else rows) @ dense

        product = tf.numpy_function(in_scipy, [dense, *others], tf.float32, stateful=False)
        return tf.ensure_shape(product, [None, width])

    whole, real = tf.TensorSpec([None], tf.int32), tf.TensorSpec([None])

    @tf.function(
        input_signature=[tf.TensorSpec([None, width]), whole, real, whole, whole], autograph=False
    )
    @tf.custom_gradient
    def product(vectors: tf.Tensor, *others: tf.Tensor) -> Any:
        def gradients(upstream: tf.Tensor) -> list[tf.Tensor | None]:
            return [multiply(upstream, others, True), *[None] * len(others)]

        return multiply(vectors, others, False), gradients

    return product
