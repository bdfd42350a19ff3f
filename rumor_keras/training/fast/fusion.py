"""Swaps stock layers for quicker ways to compute the same thing from the same weights."""

from typing import Any

from rumor_keras.models.layers import MultiConv1D
from rumor_keras.training.fast.fused_lstm import FusedLSTM, is_plain_lstm
from rumor_keras.training.fast.word_convolution import WordConvolution
from rumor_keras.utils.backend import keras, tf


def fused(model: keras.Model) -> keras.Model:
    """A model that shares every weight with `model`. Masks must be right-padded and not empty.

    On a GPU, Keras already uses cuDNN's kernels, so nothing is changed there.
    """
    if tf.config.list_logical_devices("GPU"):
        return model
    lookups: dict[int, tuple[keras.layers.Embedding, Any]] = {}

    def call(layer: Any, *inputs: Any, **options: Any) -> Any:
        if is_plain_lstm(layer):
            return FusedLSTM(layer, name=layer.name)(*inputs, keep=options.get("mask"))
        if type(layer) is MultiConv1D and id(inputs[0]) in lookups:
            embedding, words = lookups[id(inputs[0])]
            return WordConvolution(embedding, layer, name=layer.name)(words, *inputs[1:], **options)
        output = layer(*inputs, **options)
        if type(layer) is keras.layers.Embedding:
            lookups[id(output)] = layer, inputs[0]
        return output

    return keras.models.clone_model(model, clone_function=lambda layer: layer, call_function=call)
