"""What a network's last layer means: which loss trains it, and how it gives log-odds."""

from typing import Any

import numpy as np

from rumor_keras.errors import InputError
from rumor_keras.utils.backend import keras, tf

_SMALLEST = 1e-30


def _has_one_unit(network: keras.Model) -> bool:
    return network.output_shape in ((None,), (None, 1))


def loss_for(network: keras.Model) -> str:
    return "binary_crossentropy" if _has_one_unit(network) else "sparse_categorical_crossentropy"


def require_classes(network: keras.Model, classes: int) -> None:
    if network.output_shape != (None, classes) and not (classes == 2 and _has_one_unit(network)):
        sigmoid = "Dense(1, activation='sigmoid') or " * (classes == 2)
        raise InputError(
            f"the network's output has the shape {network.output_shape}, but there are {classes} "
            f"classes; end it in {sigmoid}Dense({classes}, activation='softmax'), with one row for "
            "each event"
        )


def gives_logits(network: keras.Model) -> bool:
    """Whether its builder has compiled it with a loss that has `from_logits=True`."""
    loss = network.loss if network.compiled else None
    return isinstance(loss, keras.Loss) and loss.get_config().get("from_logits", False)


def with_activation(network: keras.Model) -> keras.Model:
    name = "sigmoid" if _has_one_unit(network) else "softmax"
    probability = keras.layers.Activation(name, dtype="float32", name=f"{name}_of_logits")(
        network.output
    )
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
    """`(events,)` for two classes, and else the logits, `(events, classes)`."""
    # Keras's sigmoid and softmax keep their logits, which stay exact where they round to 1.
    logits = getattr(output, "_keras_logits", None)
    several = output.shape.rank == 2 and output.shape[1] > 2
    if logits is None:
        output = tf.cast(output, tf.float32)
        if several:
            return _log(output)
        rumor = output if output.shape.rank == 1 else output[:, -1]
        return _log(rumor) - _log(1 - rumor)
    logits = tf.cast(logits, tf.float32)
    if several:
        return logits
    return logits[:, 1] - logits[:, 0] if logits.shape[-1] == 2 else tf.reshape(logits, [-1])


def _log(probabilities: tf.Tensor) -> tf.Tensor:
    """NaN for what is not a probability."""
    logs = tf.math.log(tf.maximum(probabilities, _SMALLEST))
    return tf.where((probabilities >= 0) & (probabilities <= 1), logs, np.nan)


def require_finite(scores: Any) -> None:
    if np.isnan(scores).any():
        raise _not_probabilities()


def _not_probabilities() -> InputError:
    return InputError(
        "the network's output is not a probability; end it in a sigmoid or a softmax, or compile "
        "it in your function with a loss that has from_logits=True"
    )
