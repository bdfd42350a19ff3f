"""Our models as Keras networks: what the deep paths share, and all paths joined for export."""

from typing import Any, TypeVar

import numpy as np

from rumor_keras.ensemble.encoder_path import KERNEL_GAMMA, EncoderHead
from rumor_keras.ensemble.settings import PlusConfig
from rumor_keras.networks.layers import EmbeddingBag, Tensor, bag_input
from rumor_keras.networks.learner import NetworkLearner
from rumor_keras.utils.backend import keras

layers = keras.layers
Config = TypeVar("Config", bound=PlusConfig)


class DeepPath(NetworkLearner[Config]):
    """`model` may be a whole joined network, of which this is the part up to `deep_logit`."""

    def trained_part(self) -> keras.Model:
        inputs = {
            name: tensor
            for name, tensor in self.model.input.items()
            if not name.startswith(("linear_", "encoder_", "unlike"))
        }
        logit = self.model.get_layer("deep_logit").output
        return keras.Model(inputs, layers.Activation("sigmoid")(logit))

    def class_weights(self, labels: np.ndarray) -> np.ndarray:
        return len(labels) / (2 * np.bincount(labels))


def deep_model(inputs: dict[str, Tensor], features: Tensor) -> keras.Model:
    logit = layers.Dense(1, name="deep_logit")(features)
    return keras.Model(inputs, layers.Activation("sigmoid")(logit))


def join_paths(
    name: str,
    linear_weights: np.ndarray,
    head: EncoderHead | None,
    deep: DeepPath[Any] | None,
    calibration: np.ndarray,
    prior: float | None,
) -> keras.Model:
    """One network from the arrays of `Detector.inputs` to the probability of rumor.

    `calibration` weighs the deep logit and the other paths' sum, and ends with an offset. `prior`
    is the log-odds of a post that is unlike the training posts.
    """
    inputs = bag_input("linear")
    bag = EmbeddingBag(len(linear_weights), 1, name="linear_margin")
    logit = _fixed(bag, [linear_weights[:, None]], *inputs.values())
    if head:
        inputs["encoder_vector"] = keras.Input((len(head.mean),), name="encoder_vector")
        inputs["encoder_mixture"] = keras.Input((head.weights.shape[1],), name="encoder_mixture")
        sets = _encoder_head(head, inputs["encoder_vector"])
        logit = logit + layers.Dot(axes=1, name="encoder_margin")([sets, inputs["encoder_mixture"]])
    if deep:
        inputs = deep.trained_part().input | inputs
        paths = layers.Concatenate(name="paths")([deep.model.get_layer("deep_logit").output, logit])
        blend = layers.Dense(1, name="calibration")
        logit = _fixed(blend, [calibration[:2, None], calibration[2:]], paths)
    if prior is not None:
        inputs["unlike"] = keras.Input((1,), dtype="bool", name="unlike")
        logit = keras.ops.where(inputs["unlike"], prior, logit)
    return keras.Model(inputs, layers.Activation("sigmoid", name="probability")(logit), name=name)


def _encoder_head(head: EncoderHead, vectors: Tensor) -> Tensor:
    scale = layers.Rescaling((1 / head.spread).tolist(), (-head.mean / head.spread).tolist())
    directions = layers.UnitNormalization(name="directions")(scale(vectors))
    count = len(head.landmarks)
    kernel = _fixed(
        layers.Dense(count, "exponential", name="kernel"),
        [KERNEL_GAMMA * head.landmarks.T, np.full(count, -KERNEL_GAMMA)],
        directions,
    )
    features = layers.Concatenate(name="encoder_features")([kernel, directions])
    sets = layers.Dense(head.weights.shape[1], name="encoder_margins")
    return _fixed(sets, [head.weights[:-1], head.weights[-1]], features)


def _fixed(layer: keras.layers.Layer, weights: list[np.ndarray], *inputs: Tensor) -> Tensor:
    output = layer(*inputs)
    layer.set_weights(weights)
    return output
