"""What a network's last layer means: which loss trains it, and how it gives log-odds."""

from typing import Any

import numpy as np

from rumor_keras.errors import InputError
from rumor_keras.utils.backend import keras, tf

_SMALLEST = 1e-30


def loss_for(network: keras.Model) -> str:
    shape = network.output_shape
    if shape in ((None,), (None, 1)):
        return "binary_crossentropy"
    if shape == (None, 2):
        return "sparse_categorical_crossentropy"
    raise InputError(
        f"the network's output has the shape {shape}; end it in Dense(1, activation='sigmoid') "
        "or Dense(2, activation='softmax'), with one row for each event"
    )


def gives_logits(network: keras.Model) -> bool:
    """Whether its builder has compiled it with a loss that has `from_logits=True`."""
    loss = network.loss if network.compiled else None
    return isinstance(loss, keras.Loss) and loss.get_config().get("from_logits", False)


def with_activation(network: keras.Model) -> keras.Model:
    name = "sigmoid" if loss_for(network) == "binary_crossentropy" else "softmax"
    probability = keras.layers.Activation(name, name=f"{name}_of_logits")(network.output)
    return keras.Model(network.input, probability, name=network.name)


def require_probabilities(network: keras.Model) -> None:
    """Keras would clip other outputs without a word, and the network would learn nothing."""
    last = network
    while isinstance(last, keras.Model):
        last = last.layers[-1]
    activation = getattr(last, "activation", None)
    unbounded = (keras.activations.linear, keras.activations.relu, keras.activations.tanh)
    if isinstance(last, keras.layers.Dense | keras.layers.Activation) and activation in unbounded:
        raise _not_probabilities()
    if activation is keras.activations.softmax and network.output_shape == (None, 1):
        raise InputError("a softmax over one unit is always 1; use activation='sigmoid'")


def log_odds(output: tf.Tensor) -> tf.Tensor:
    """Keras's sigmoid and softmax keep their logits, which stay exact where they round to 1."""
    logits = getattr(output, "_keras_logits", None)
    if logits is None:
        rumor = tf.cast(output if output.shape.rank == 1 else output[:, -1], tf.float32)
        odds = tf.maximum(rumor, _SMALLEST) / tf.maximum(1 - rumor, _SMALLEST)
        return tf.where((rumor >= 0) & (rumor <= 1), tf.math.log(odds), np.nan)
    logits = tf.cast(logits, tf.float32)
    return logits[:, 1] - logits[:, 0] if logits.shape[-1] == 2 else tf.reshape(logits, [-1])


def require_finite(scores: Any) -> None:
    if np.isnan(scores).any():
        raise _not_probabilities()


def _not_probabilities() -> InputError:
    return InputError(
        "the network's output is not a probability; end it in a sigmoid or a softmax, or compile "
        "it in your function with a loss that has from_logits=True"
    )
