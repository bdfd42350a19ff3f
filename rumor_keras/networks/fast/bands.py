"""`Dense(BatchNormalization(x))` on zero-padded rows, without the multiplications by zero.

Normalization is `x * scale + shift`, so the dense layer computes `(x * scale) W + shift W + b`.
The first product keeps the zeros of `x`, and the second is the same for every row. The columns
are cut into bands, and a band multiplies only the rows that reach into it. With the longest rows
first, those are always the top rows.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rumor_keras.networks.fast.stock import is_plain_dense, is_stock
from rumor_keras.utils.backend import keras, tf
from rumor_keras.utils.ragged import Ragged

# Half of CED's groups end before column 54, and 99 in 100 before column 339.
_BAND_STARTS = (0, 64, 160, 384, 1024)
# Most rows reach the bands before this column, and few reach those after it.
_CROWDED_UNTIL = 384
# oneDNN keeps a compiled dense layer, with its buffers, for every number of rows that it sees.
_ROW_STEP = 32


def band_edges(width: int) -> list[tuple[int, int]]:
    return list(itertools.pairwise([*(start for start in _BAND_STARTS if start < width), width]))


def is_plain_pair(norm: Any, dense: Any) -> bool:
    free = ("momentum", "epsilon")
    return is_stock(norm, keras.layers.BatchNormalization, free=free) and is_plain_dense(dense)


def band_inputs(steps: int, width: int) -> dict[str, Any]:
    """The model inputs for what `cut_into_bands` gives."""
    shapes = {f"band{start}": (end - start,) for start, end in band_edges(width)}
    blocks = {name: keras.Input(shape, name=name) for name, shape in shapes.items()}
    return blocks | {"places": keras.Input((steps,), dtype="int32", name="places")}


def cut_into_bands(rows: Ragged, steps: int, width: int) -> dict[str, np.ndarray]:
    """Each band's dense block, and each row's place in the blocks. Empty rows share one place."""
    lengths = rows.lengths
    order = np.argsort(-lengths, kind="stable")
    filled = np.count_nonzero(lengths)
    height = block_height(filled)
    values = np.append(rows.values, np.zeros(width, rows.values.dtype))
    blocks = {}
    for start, end in band_edges(width):
        top = order[: np.count_nonzero(lengths > start) if start else height]
        windows = np.lib.stride_tricks.sliding_window_view(values[start:], end - start)
        block = windows[rows.offsets[top]].astype(np.float32)
        block *= np.arange(start, end) < lengths[top, None]
        blocks[f"band{start}"] = block
    places = np.minimum(np.argsort(order), filled).astype(np.int32)
    return blocks | {"places": places.reshape(-1, steps)}


def block_height(filled: int | np.integer) -> int:
    """Room for the rows that have words, and for at least one empty row after them."""
    return (int(filled) // _ROW_STEP + 1) * _ROW_STEP


class BandedProjection(keras.layers.Layer):
    """Computes `dense(norm(x))` for each distinct place of the `band_inputs` of `x`."""

    def __init__(self, norm: keras.layers.BatchNormalization, dense: keras.layers.Dense) -> None:
        super().__init__(dtype="float32")
        self.norm = norm
        self.dense = dense
        self.built = True

    def compute_output_spec(self, *_: Any, **__: Any) -> Any:
        return keras.KerasTensor((None, self.dense.units))

    def call(self, bands: dict[str, tf.Tensor], training: bool | None = None) -> tf.Tensor:
        blocks = [bands[f"band{start}"] for start, _ in band_edges(self.dense.kernel.shape[0])]
        return project(self.norm, self.dense, blocks, tf.size(bands["places"]), training)


def project(
    norm: keras.layers.BatchNormalization,
    dense: keras.layers.Dense,
    blocks: Sequence[tf.Tensor],
    row_count: tf.Tensor,
    training: bool | None,
) -> tf.Tensor:
    """Apply two stock layers, with their own weights, to `row_count` rows cut into `blocks`.

    Returns `(places, units)`. In training, `norm`'s moving statistics are updated as it would.
    """
    mean, variance = norm.moving_mean.value, norm.moving_variance.value
    if training and norm.trainable:
        moments = [_moments(block, tf.cast(row_count, tf.float32)) for block in blocks]
        mean, variance = (tf.concat(parts, 0) for parts in zip(*moments, strict=True))
        for moving, batch in ((norm.moving_mean, mean), (norm.moving_variance, variance)):
            moving.assign(moving * norm.momentum + batch * (1 - norm.momentum))
    scale = norm.gamma.value * tf.math.rsqrt(variance + norm.epsilon)
    shift = norm.beta.value - mean * scale

    sizes = [block.shape[1] for block in blocks]
    pieces = (tf.split(whole, sizes) for whole in (scale, shift, dense.kernel.value))
    bands = zip(np.cumsum([0, *sizes[:-1]]), blocks, *pieces, strict=True)
    constant, outputs = dense.bias.value, None
    for start, block, band_scale, band_shift, kernel in reversed(list(bands)):
        if start < _CROWDED_UNTIL:
            # Scaling the kernel spares the gradient of the block, a product as large as this one.
            product, shifted = block @ (band_scale[:, None] * kernel), band_shift[None] @ kernel
        else:
            # With the shift as one more row, one product gives the band's whole kernel gradient.
            product = tf.concat([block * band_scale, band_shift[None]], 0) @ kernel
            product, shifted = tf.split(product, [-1, 1])
        constant = constant + shifted[0]
        outputs = product if outputs is None else _add_to_top(product, outputs)
    return dense.activation(tf.nn.bias_add(outputs, constant))


def _add_to_top(tall: tf.Tensor, short: tf.Tensor) -> tf.Tensor:
    return tall + tf.pad(short, [[0, tf.shape(tall)[0] - tf.shape(short)[0]], [0, 0]])


def _moments(block: tf.Tensor, row_count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Over `row_count` rows, of which those not in `block` are zero."""
    mean = tf.reduce_sum(block, 0) / row_count
    zero_rows = row_count - tf.cast(tf.shape(block)[0], tf.float32)
    squares = tf.reduce_sum(tf.square(block - mean), 0) + zero_rows * tf.square(mean)
    return mean, squares / row_count
