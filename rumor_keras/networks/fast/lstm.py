"""Runs a stock LSTM layer, with its own weights, through TensorFlow's one-kernel LSTM.

On a CPU, Keras steps through a sequence in a graph loop, which is slow to trace and to run.
"""

from typing import Any

from rumor_keras.networks.fast.stock import RecurrentTwin, computes_plainly, is_stock
from rumor_keras.utils.backend import keras, tf

_KNOWN_OPTIONS = (
    *("units", "return_sequences", "go_backwards", "zero_output_for_mask", "unit_forget_bias"),
    "seed",
)


def is_plain_lstm(layer: Any) -> bool:
    """An LSTM, or two joined by `Bidirectional`, with no option that the kernel lacks."""
    if type(layer) is keras.layers.Bidirectional:
        both = is_plain_lstm(layer.forward_layer) and is_plain_lstm(layer.backward_layer)
        return both and layer.merge_mode == "concat" and computes_plainly(layer)
    return is_stock(layer, keras.layers.LSTM, 1, free=_KNOWN_OPTIONS)


class FastLSTM(RecurrentTwin):
    """Computes what `layer` does, for any mask."""

    def call(self, sequence: tf.Tensor, mask: tf.Tensor | None = None) -> tf.Tensor:
        mask = None if mask is None else tf.cast(mask, tf.bool)
        if not isinstance(self.layer, keras.layers.Bidirectional):
            return _outputs(self.layer, sequence, mask)
        forward = _outputs(self.layer.forward_layer, sequence, mask)
        backward = _outputs(self.layer.backward_layer, sequence, mask, flip=True)
        return tf.concat([forward, backward], axis=-1)


def _outputs(
    lstm: keras.layers.LSTM, sequence: tf.Tensor, mask: tf.Tensor | None, flip: bool = False
) -> tf.Tensor:
    """What `lstm(sequence, mask=mask)` gives, and with `flip`, reversed in time."""
    cell = lstm.cell
    kernel, recurrent, bias = map(_reordered, (cell.kernel, cell.recurrent_kernel, cell.bias))
    batch, time = tf.shape(sequence)[0], tf.shape(sequence)[1]
    rows = tf.reshape(sequence, [-1, kernel.shape[0]])
    if kernel.shape[0] > kernel.shape[1]:
        # The kernel's own products are slow. One large product beforehand leaves it less to do.
        rows, kernel = rows @ kernel, tf.eye(kernel.shape[1])
    weights = tf.concat([kernel, recurrent], axis=0)
    if mask is None and not lstm.go_backwards and not flip:
        steps = tf.transpose(tf.reshape(rows, [batch, time, kernel.shape[0]]), (1, 0, 2))
        states = _states(steps, weights, bias)
        return tf.transpose(states, (1, 0, 2)) if lstm.return_sequences else states[-1]

    # The kernel knows no mask, so each sequence's unmasked steps are moved to its front.
    present = tf.ones([batch, time], tf.bool) if mask is None else mask
    present = present[:, ::-1] if lstm.go_backwards else present
    order = tf.argsort(tf.cast(~present, tf.float32), stable=True)
    order = time - 1 - order if lstm.go_backwards else order
    sequences = tf.range(batch)[:, None]
    states = _states(tf.gather(rows, tf.transpose(sequences * time + order)), weights, bias)

    # A masked step repeats the output before it, or gives zeros. Row 0 is for the zeros.
    done = tf.cumsum(tf.cast(present, tf.int32), axis=1)
    done = tf.where(present, done, 0) if lstm.zero_output_for_mask else done
    places = tf.where(done > 0, (done - 1) * batch + sequences + 1, 0)
    places = places[:, :: -1 if flip else 1] if lstm.return_sequences else places[:, -1]
    return tf.gather(tf.pad(tf.reshape(states, [-1, cell.units]), [[1, 0], [0, 0]]), places)


def _states(steps: tf.Tensor, weights: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """`(time, batch, in)` to `(time, batch, units)`."""
    units = bias.shape[0] // 4
    start, no_peephole = tf.zeros((tf.shape(steps)[1], units)), tf.zeros(units)
    # BlockLSTMV2 has Keras's order of gates, but TensorFlow gives it this version's gradient.
    return tf.raw_ops.BlockLSTM(
        seq_len_max=tf.shape(steps, tf.int64)[0],
        x=steps,
        cs_prev=start,
        h_prev=start,
        w=weights,
        b=bias,
        forget_bias=0.0,
        cell_clip=-1.0,
        **dict.fromkeys(("wci", "wcf", "wco"), no_peephole),
    ).h


def _reordered(weights: keras.Variable) -> tf.Tensor:
    entry, forget, candidate, output = tf.split(weights.value, 4, axis=-1)
    return tf.concat([entry, candidate, forget, output], axis=-1)
