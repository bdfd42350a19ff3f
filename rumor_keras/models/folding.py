"""`Dense(BatchNormalization(x))` on zero-padded rows, without the multiplications by zero.

Normalization is `x * scale + shift`, so the dense layer computes `(x * scale) W + shift W + b`.
The first product keeps the zeros of `x`, and the second is the same for every row. The columns
are cut into bands, and a band multiplies only the rows that reach into it.
"""

import itertools

from rumor_keras.backend import keras, tf

# Half of CED's groups end before column 54, and 99 in 100 before column 339.
_BAND_STARTS = (0, 64, 160, 384, 1024)


def normalize_and_project(
    norm: keras.layers.BatchNormalization,
    dense: keras.layers.Dense,
    values: tf.Tensor,
    lengths: tf.Tensor,
    training: bool,
) -> tf.Tensor:
    """Apply two stock layers, with their own weights, to `values` cut into rows of `lengths`.

    Returns `(rows, units)`. In training, `norm`'s moving statistics are updated as it would.
    """
    width = dense.kernel.shape[0]
    edges = [start for start in _BAND_STARTS if start < width] + [width]
    sizes = [end - start for start, end in itertools.pairwise(edges)]
    bands = [_band(values, lengths, start, end) for start, end in itertools.pairwise(edges)]

    mean, variance = norm.moving_mean.value, norm.moving_variance.value
    if training:
        row_count = tf.cast(tf.size(lengths), tf.float32)
        moments = [_moments(block, row_count) for _, block in bands]
        mean, variance = (tf.concat(parts, 0) for parts in zip(*moments, strict=True))
        for moving, batch in ((norm.moving_mean, mean), (norm.moving_variance, variance)):
            moving.assign(moving * norm.momentum + batch * (1 - norm.momentum))
    scale = norm.gamma.value * tf.math.rsqrt(variance + norm.epsilon)
    shift = norm.beta.value - mean * scale

    constant, outputs = dense.bias.value, None
    pieces = (tf.split(whole, sizes) for whole in (scale, shift, dense.kernel.value))
    for (rows, block), band_scale, band_shift, kernel in zip(bands, *pieces, strict=True):
        # With the shift as one more row, one product gives the band's whole kernel gradient.
        product = tf.concat([block * band_scale, band_shift[None]], 0) @ kernel
        product, shifted = tf.split(product, [-1, 1])
        constant = constant + shifted[0]
        outputs = product if outputs is None else tf.tensor_scatter_nd_add(outputs, rows, product)
    return dense.activation(tf.nn.bias_add(outputs, constant))


def _band(values: tf.Tensor, lengths: tf.Tensor, start: int, end: int) -> tuple[tf.Tensor, ...]:
    """The rows that reach column `start` (all, for the first band), and their dense block."""
    rows = tf.where(lengths > (start or -1))
    columns = tf.range(start, end)
    places = tf.gather(tf.cumsum(lengths, exclusive=True), rows) + columns
    filled = columns < tf.gather(lengths, rows)
    return rows, tf.gather(tf.pad(values, [[1, 0]]), tf.where(filled, places + 1, 0))


def _moments(block: tf.Tensor, row_count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Over `row_count` rows, of which those not in `block` are zero."""
    mean = tf.reduce_sum(block, 0) / row_count
    zero_rows = row_count - tf.cast(tf.shape(block)[0], tf.float32)
    squares = tf.reduce_sum(tf.square(block - mean), 0) + zero_rows * tf.square(mean)
    return mean, squares / row_count
