"""What the fast layers share: how to tell a stock layer, and how to stand in for one."""

from typing import Any

from rumor_keras.utils.backend import keras

# Initializers, regularizers and constraints act on the weights, which the fast layers share.
_HARMLESS = ("name", "trainable", "dtype", "_initializer", "_regularizer", "_constraint")


def is_stock(layer: Any, kind: Any, *arguments: Any, free: tuple[str, ...] = ()) -> bool:
    """Whether `layer` is configured as `kind(*arguments)` is, apart from the options in `free`.

    So an option that a later Keras adds leaves the layer to Keras as soon as it is used.
    """
    if type(layer) is not kind or not computes_plainly(layer):
        return False
    ours, default = layer.get_config(), _default_config(kind, arguments)
    return all(
        value == default.get(option)
        for option, value in ours.items()
        if option not in free and not option.endswith(_HARMLESS)
    )


def computes_plainly(layer: keras.layers.Layer) -> bool:
    """In float32, and with no penalty on its output."""
    return layer.dtype_policy.name == "float32" and layer.activity_regularizer is None


def is_plain_dense(layer: Any) -> bool:
    """A dense layer that treats each row on its own, which an activation of the user's may not."""
    return is_stock(layer, keras.layers.Dense, 1, free=("units", "activation")) and (
        getattr(keras.activations, getattr(layer.activation, "__name__", ""), None)
        is layer.activation
    )


def _default_config(kind: type, arguments: tuple[Any, ...]) -> dict[str, Any]:
    return kind(*arguments, name="default").get_config()


class RecurrentTwin(keras.layers.Layer):
    """Stands in for a stock recurrent `layer`, with its weights, output shape and mask."""

    def __init__(self, layer: Any) -> None:
        super().__init__(dtype="float32")
        self.layer = layer
        self.built = True

    def compute_output_shape(self, sequence_shape: Any) -> Any:
        return self.layer.compute_output_shape(sequence_shape)

    def compute_mask(self, sequence: Any, mask: Any = None) -> Any:
        return mask if self.layer.supports_masking and self.layer.return_sequences else None
