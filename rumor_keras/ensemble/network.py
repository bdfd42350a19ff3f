"""A fitted ensemble as one Keras network, for `Detector.network` and for export.

Its layers compute in float32 whatever the global policy is, as `Detector.predict` does.
"""

import numpy as np

from rumor_keras.ensemble.members import KERNEL_GAMMA, Kernel
from rumor_keras.networks.layers import EmbeddingBag, Tensor, bag_input
from rumor_keras.utils.backend import keras

layers = keras.layers


def build_network(weights: np.ndarray, kernel: Kernel | None) -> keras.Model:
    """From the arrays of `Detector.inputs` to the probabilities."""
    inputs = bag_input("linear")
    log_odds = sparse_dense(inputs, weights[:-1]) + weights[-1]
    if kernel:
        log_odds = log_odds + kernel_ridge(kernel, directions(kernel, inputs))
    return with_probabilities(inputs, log_odds)


def sparse_dense(bags: dict[str, Tensor], weights: np.ndarray) -> Tensor:
    bag = EmbeddingBag(*weights.shape, name="ngram_svm", dtype="float32")
    output = bag(*bags.values())
    bag.set_weights([weights if len(weights) else np.zeros(bag.embeddings.shape)])
    return output


def directions(kernel: Kernel, inputs: dict[str, Tensor]) -> Tensor:
    """Adds the encoder's vector to `inputs`."""
    vectors = inputs["encoder_vector"] = keras.Input((len(kernel.mean),), name="encoder_vector")
    return layers.UnitNormalization(dtype="float32")((vectors - kernel.mean) / kernel.spread)


def kernel_ridge(kernel: Kernel, directions: Tensor) -> Tensor:
    similarities = keras.ops.matmul(directions, kernel.landmarks.T)
    features = keras.ops.exp(KERNEL_GAMMA * (similarities - 1))
    return keras.ops.matmul(features, kernel.weights[:-1]) + kernel.weights[-1]


def with_probabilities(inputs: dict[str, Tensor], log_odds: Tensor) -> keras.Model:
    activation = "sigmoid" if log_odds.shape[1] == 1 else "softmax"
    probabilities = layers.Activation(activation, name="probability", dtype="float32")(log_odds)
    return keras.Model(inputs, probabilities, name="ensemble")
