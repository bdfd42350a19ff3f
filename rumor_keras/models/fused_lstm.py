"""Runs stock LSTM layers, with their own weights, through TensorFlow's one-kernel LSTM.

On a CPU, Keras steps through a sequence in a graph loop, which is slow to trace and to run. On a
GPU it already uses cuDNN's kernel, so nothing is changed there.
"""

from typing import Any

from rumor_keras.backend import keras, tf


def with_fused_lstms(model: keras.Model) -> keras.Model:
    """A model that shares every weight with `model`. Masks must be right-padded and not empty."""
    if tf.config.list_logical_devices("GPU"):
        return model

    def call(layer: Any, *inputs: Any, **options: Any) -> Any:
        if _is_plain_lstm(layer):
            return _Fused(layer, name=layer.name)(*inputs, keep=options.get("mask"))
        return layer(*inputs, **options)

    return keras.models.clone_model(model, clone_function=lambda layer: layer, call_function=call)


def _is_plain_lstm(layer: Any) -> bool:
    """Any setting that the kernel lacks leaves the layer to Keras."""
    if isinstance(layer, keras.layers.Bidirectional):
        return layer.merge_mode == "concat" and _is_plain_lstm(layer.forward_layer)
    if type(layer) is not keras.layers.LSTM:
        return False
    config = layer.get_config()
    special = ("dropout", "recurrent_dropout", "go_backwards", "stateful", "return_state")
    standard = (config["activation"], config["recurrent_activation"]) == ("tanh", "sigmoid")
    return standard and config["use_bias"] and not any(config[name] for name in special)


class _Fused(keras.layers.Layer):
    def __init__(self, layer: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.layer = layer
        self.built = True

    def compute_output_spec(self, sequence: Any, keep: Any = None) -> Any:
        return keras.KerasTensor(self.layer.compute_output_shape(sequence.shape))

    def call(self, sequence: tf.Tensor, keep: tf.Tensor | None = None) -> tf.Tensor:
        keep = tf.ones(tf.shape(sequence)[:2], tf.bool) if keep is None else keep
        lengths = tf.reduce_sum(tf.cast(keep, tf.int32), axis=1)
        steps = tf.transpose(sequence, (1, 0, 2))

        def flipped(tensor: tf.Tensor) -> tf.Tensor:
            return tf.reverse_sequence(tensor, lengths, seq_axis=0, batch_axis=1)

        if isinstance(self.layer, keras.layers.Bidirectional):
            backward = _states(self.layer.backward_layer, flipped(steps))
            backward = flipped(backward) if self.layer.return_sequences else backward
            states = tf.concat([_states(self.layer.forward_layer, steps), backward], axis=2)
        else:
            states = _states(self.layer, steps)
        states = tf.transpose(states, (1, 0, 2))
        if self.layer.return_sequences:
            return states * tf.cast(keep[..., None], states.dtype)
        return tf.gather(states, lengths - 1, batch_dims=1)


def _states(lstm: keras.layers.LSTM, steps: tf.Tensor) -> tf.Tensor:
    """`(time, batch, in)` to `(time, batch, units)`."""
    cell = lstm.cell
    kernel, recurrent, bias = map(_reordered, (cell.kernel, cell.recurrent_kernel, cell.bias))
    if kernel.shape[0] > kernel.shape[1]:
        # The kernel's own products are slow. One large product beforehand leaves it less to do.
        steps, kernel = tf.tensordot(steps, kernel, 1), tf.eye(kernel.shape[1])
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
