"""The first layers of a BERT or RoBERTa checkpoint, in stock Keras layers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rumor_keras.utils.backend import keras

layers = keras.layers
Tensor = Any
_DTYPE = "float32"  # whatever Keras's global policy is, as the vectors are cached and stored


def build_encoder(
    weight: Callable[[str], np.ndarray], depth: int, heads: int, epsilon: float
) -> keras.Model:
    """From `[embeddings, keep]` to the mean token state after `depth` layers.

    `embeddings` is `(batch, time, width)`: word, position and segment vectors added up. They are
    looked up outside, as a multilingual table is most of a checkpoint and a copy is slow to make.
    `keep` is false on padding. `weight` reads a tensor by its name in a BERT checkpoint.
    """
    width = len(weight("embeddings.LayerNorm.bias"))

    def dense(name: str, x: Tensor, activation: str | None = None) -> Tensor:
        kernel = weight(f"{name}.weight").T
        layer = layers.Dense(kernel.shape[1], activation, kernel_initializer="zeros", dtype=_DTYPE)
        output = layer(x)
        layer.set_weights([kernel, weight(f"{name}.bias")])
        return output

    def normalize(name: str, x: Tensor) -> Tensor:
        layer = layers.LayerNormalization(epsilon=epsilon, dtype=_DTYPE)
        output = layer(x)
        layer.set_weights([weight(f"{name}.LayerNorm.weight"), weight(f"{name}.LayerNorm.bias")])
        return output

    def attend(name: str, x: Tensor, mask: Tensor) -> Tensor:
        layer = layers.MultiHeadAttention(
            heads, width // heads, kernel_initializer="zeros", dtype=_DTYPE
        )
        output = layer(x, x, attention_mask=mask)
        parts = ("self.query", "self.key", "self.value", "output.dense")
        stored = [
            weight(f"{name}.{part}.{kind}").T for part in parts for kind in ("weight", "bias")
        ]
        layer.set_weights([s.reshape(w.shape) for s, w in zip(stored, layer.weights, strict=True)])
        return output

    embeddings = keras.Input((None, width), dtype=_DTYPE, name="embeddings")
    keep = keras.Input((None,), dtype="bool", name="keep")
    mask = keep[:, None, :]
    x = normalize("embeddings", embeddings)
    for number in range(depth):
        block = f"encoder.layer.{number}"
        x = normalize(f"{block}.attention.output", x + attend(f"{block}.attention", x, mask))
        hidden = dense(f"{block}.intermediate.dense", x, "gelu")
        x = normalize(f"{block}.output", x + dense(f"{block}.output.dense", hidden))
    mean = layers.GlobalAveragePooling1D("channels_last", dtype=_DTYPE)(x, mask=keep)
    return keras.Model([embeddings, keep], mean, name="encoder")
