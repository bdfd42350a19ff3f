"""Runs a stock LSTM layer, with its own weights, through TensorFlow's one-kernel LSTM.

On a CPU, Keras steps through a sequence in a graph loop, which is slow to trace and to run.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from rumor_keras.utils.backend import keras, tf

Arrangement = Callable[[tf.Tensor], tf.Tensor]


def is_plain_lstm(layer: Any) -> bool:
    """Any setting that the kernel lacks leaves the layer to Keras."""
    if isinstance(layer, keras.layers.Bidirectional):
        return layer.merge_mode == "concat" and is_plain_lstm(layer.forward_layer)
    if type(layer) is not keras.layers.LSTM:
        return False
    config = layer.get_config()
    special = ("dropout", "recurrent_dropout", "go_backwards", "stateful", "return_state")
    standard = (config["activation"], config["recurrent_activation"]) == ("tanh", "sigmoid")
    return standard and config["use_bias"] and not any(config[name] for name in special)


class FusedLSTM(keras.layers.Layer):
    def __init__(self, layer: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.layer = layer
        self.built = True

    def compute_output_spec(self, sequence: Any, keep: Any = None) -> Any:
        return keras.KerasTensor(self.layer.compute_output_shape(sequence.shape))

    def call(self, sequence: tf.Tensor, keep: tf.Tensor | None = None) -> tf.Tensor:
        batch, time = tf.shape(sequence)[0], tf.shape(sequence)[1]
        whole = keep is None
        lengths = tf.fill([batch], time) if whole else tf.reduce_sum(tf.cast(keep, tf.int32), 1)

        def outputs(lstm: keras.layers.LSTM, arrange: Arrangement = tf.identity) -> tf.Tensor:
            states = _states(lstm, sequence, arrange)
            if self.layer.return_sequences:
                return arrange(tf.transpose(states, (1, 0, 2)))
            return tf.gather_nd(states, tf.stack([lengths - 1, tf.range(batch)], 1))

        if isinstance(self.layer, keras.layers.Bidirectional):
            backward = outputs(self.layer.backward_layer, partial(_flipped, lengths=lengths))
            found = tf.concat([outputs(self.layer.forward_layer), backward], axis=-1)
        else:
            found = outputs(self.layer)
        if self.layer.return_sequences and not whole:
            return found * tf.cast(keep, found.dtype)[..., None]
        return found


def _flipped(sequence: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """`tf.reverse_sequence`, which moves one number at a time; this moves whole steps."""
    steps, ends = tf.range(tf.shape(sequence)[1]), lengths[:, None]
    return tf.gather(sequence, tf.where(steps < ends, ends - 1 - steps, steps), batch_dims=1)


def _states(lstm: keras.layers.LSTM, sequence: tf.Tensor, arrange: Arrangement) -> tf.Tensor:
    """`(batch, time, in)` to `(time, batch, units)`, over the steps as `arrange` orders them."""
    cell = lstm.cell
    kernel, recurrent, bias = map(_reordered, (cell.kernel, cell.recurrent_kernel, cell.bias))
    if kernel.shape[0] > kernel.shape[1]:
        # The kernel's own products are slow. One large product beforehand leaves it less to do.
        sequence, kernel = tf.tensordot(sequence, kernel, 1), tf.eye(kernel.shape[1])
    steps = tf.transpose(arrange(sequence), (1, 0, 2))
    start, no_peephole = tf.zeros((tf.shape(steps)[1], cell.units)), tf.zeros(cell.units)
    # BlockLSTMV2 has Keras's order of gates, but TensorFlow gives it this version's gradient.
    return tf.raw_ops.BlockLSTM(
        seq_len_max=tf.shape(steps, tf.int64)[0],
        x=steps,
        cs_prev=start,
        h_prev=start,
        w=tf.concat([kernel, recurrent], axis=0),
        b=bias,
        forget_bias=0.0,
        cell_clip=-1.0,
        **dict.fromkeys(("wci", "wcf", "wco"), no_peephole),
    ).h


def _reordered(weights: keras.Variable) -> tf.Tensor:
    entry, forget, candidate, output = tf.split(weights.value, 4, axis=-1)
    return tf.concat([entry, candidate, forget, output], axis=-1)
