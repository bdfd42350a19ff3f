"""Runs a stock GRU or SimpleRNN layer, with its own weights, through a loop in NumPy.

TensorFlow has no one-kernel version of these layers. Its graph loop is slow to trace, and at the
DRNN's sizes it spends more time between operations than in them. Here one large product handles
the input of every step, and NumPy steps through what is left, forward and backward.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rumor_keras.networks.fast.stock import RecurrentTwin, is_stock
from rumor_keras.utils.backend import keras, tf

_KNOWN_OPTIONS = ("units", "return_sequences", "seed")
# Each array's first axes are time and batch.
Arrays = tuple[np.ndarray, ...]


def is_plain_recurrent(layer: Any) -> bool:
    """A GRU or a SimpleRNN with no option that the loops below lack."""
    kinds = (keras.layers.GRU, keras.layers.SimpleRNN)
    return any(is_stock(layer, kind, 1, free=_KNOWN_OPTIONS) for kind in kinds)


class FastRecurrent(RecurrentTwin):
    """Computes what `layer` does, for any mask. A masked step repeats the output before it."""

    def call(self, sequence: tf.Tensor, mask: tf.Tensor | None = None) -> tf.Tensor:
        cell = self.layer.cell
        loops: tuple[Callable[..., Arrays], Callable[..., Arrays]]
        if isinstance(self.layer, keras.layers.GRU):
            loops, (input_bias, state_bias) = (_gru, _gru_gradients), tf.unstack(cell.bias.value)
        else:
            loops = _simple, _simple_gradients
            input_bias, state_bias = cell.bias.value, tf.zeros(cell.units)
        batch, time = tf.shape(sequence)[0], tf.shape(sequence)[1]
        rows = tf.reshape(sequence, [-1, cell.kernel.shape[0]]) @ cell.kernel.value
        steps = tf.reshape(tf.nn.bias_add(rows, input_bias), [batch, time, cell.kernel.shape[1]])
        present = tf.ones([batch, time]) if mask is None else tf.cast(mask, tf.float32)
        states = _states_function(*loops, *cell.recurrent_kernel.shape)(
            tf.transpose(steps, (1, 0, 2)),
            tf.convert_to_tensor(cell.recurrent_kernel.value),
            state_bias,
            tf.transpose(present)[..., None],
        )
        return tf.transpose(states, (1, 0, 2)) if self.layer.return_sequences else states[-1]


@cache
def _states_function(
    forward: Callable[..., Arrays], backward: Callable[..., Arrays], units: int, width: int
) -> Callable[..., tf.Tensor]:
    """A function that gives the state after each step, with its gradient.

    `forward` gives the states, with the zero state first, and what else `backward` needs.
    `backward` gives the gradients of `steps` and of each `state @ kernel + bias`.
    TensorFlow never frees a graph that has a custom gradient, so all layers share this small one.
    """
    shapes = (None, None, width), (units, width), (width,), (None, None, 1)

    @tf.function(input_signature=list(map(tf.TensorSpec, shapes)), autograph=False)
    @tf.custom_gradient
    def run(steps: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, present: tf.Tensor) -> Any:
        states, kept = _in_numpy(forward, steps, kernel, bias, present)
        states = tf.ensure_shape(states, [None, None, units])

        def gradients(upstream: tf.Tensor) -> tuple[tf.Tensor | None, ...]:
            of_steps, of_products = _in_numpy(backward, upstream, kernel, present, states, kept)
            of_products = tf.reshape(of_products, [-1, width])
            before = tf.reshape(states[:-1], [-1, units])
            of_kernel = tf.matmul(before, of_products, transpose_a=True)
            of_bias = tf.reduce_sum(of_products, 0)
            return tf.ensure_shape(of_steps, steps.shape), of_kernel, of_bias, None

        return states[1:], gradients

    return run


def _in_numpy(function: Callable[..., Arrays], *tensors: tf.Tensor) -> list[tf.Tensor]:
    return tf.numpy_function(function, tensors, [tf.float32] * 2, stateful=False)


def _zero_states(steps: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    return np.zeros((len(steps) + 1, steps.shape[1], len(kernel)), np.float32)


def _simple(steps: np.ndarray, kernel: np.ndarray, bias: np.ndarray, present: np.ndarray) -> Arrays:
    """Keeps the slope of each `tanh`."""
    states, steps = _zero_states(steps, kernel), steps + bias
    for t, step in enumerate(steps):
        states[t + 1] = np.where(present[t], np.tanh(step + states[t] @ kernel), states[t])
    return states, (1 - states[1:] ** 2) * present


def _simple_gradients(
    upstream: np.ndarray,
    kernel: np.ndarray,
    present: np.ndarray,
    states: np.ndarray,
    slopes: np.ndarray,
) -> Arrays:
    of_steps, of_state = np.empty_like(slopes), np.zeros_like(states[0])
    transposed, skipped = kernel.T.copy(), 1 - present
    for t in reversed(range(len(slopes))):
        of_state += upstream[t]
        of_steps[t] = of_state * slopes[t]
        of_state = of_state * skipped[t] + of_steps[t] @ transposed
    return of_steps, of_steps


def _gru(steps: np.ndarray, kernel: np.ndarray, bias: np.ndarray, present: np.ndarray) -> Arrays:
    """Keras's GRU, which resets after the product. Keeps its gates and its candidate state."""
    states = _zero_states(steps, kernel)
    steps, kernels, biases = _by_gate(steps), _by_gate(kernel), _by_gate(bias[None])
    kept = np.empty((len(steps), 4, *states.shape[1:]), np.float32)
    for t, step in enumerate(steps):
        products = states[t] @ kernels + biases
        # The sigmoid, written with `tanh`, which cannot overflow.
        kept[t, :2] = 0.5 + 0.5 * np.tanh(0.5 * (step[:2] + products[:2]))
        update, reset, candidate, recalled = kept[t]
        recalled[:] = products[2]
        np.tanh(step[2] + reset * recalled, out=candidate)
        states[t + 1] = states[t] + present[t] * (1 - update) * (candidate - states[t])
    return states, kept


def _gru_gradients(
    upstream: np.ndarray,
    kernel: np.ndarray,
    present: np.ndarray,
    states: np.ndarray,
    kept: np.ndarray,
) -> Arrays:
    update, reset, candidate, recalled = kept.swapaxes(0, 1)
    # How each new state changes with the sums inside its two gates and its candidate.
    renewed = present * (1 - update)
    by_update = renewed * update * (states[:-1] - candidate)
    by_candidate = renewed * (1 - candidate**2)
    by_reset = by_candidate * recalled * reset * (1 - reset)
    by_products = np.stack([by_update, by_reset, by_candidate * reset], axis=2)

    of_states, of_products = np.empty_like(upstream), np.empty_like(by_products)
    transposed, carried = kernel.T.copy(), 1 - renewed
    later = np.zeros_like(states[0])
    for t in reversed(range(len(upstream))):
        of_states[t] = later + upstream[t]
        np.multiply(of_states[t, :, None], by_products[t], out=of_products[t])
        later = of_states[t] * carried[t] + of_products[t].reshape(len(later), -1) @ transposed
    of_steps = of_products.copy()
    of_steps[:, :, 2] = of_states * by_candidate
    shape = (*upstream.shape[:2], kernel.shape[1])
    return of_steps.reshape(shape), of_products.reshape(shape)


def _by_gate(array: np.ndarray) -> np.ndarray:
    """`(..., rows, 3 * units)` as `(..., 3, rows, units)`, as NumPy is quicker on whole blocks."""
    return np.stack(np.split(array, 3, axis=-1), axis=-3)
