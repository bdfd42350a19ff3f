"""The weights that the RDNN's attention layers give to the words of a post."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rumor_keras.datasets.loading import load_posts
from rumor_keras.errors import InputError

if TYPE_CHECKING:
    from rumor_keras.networks.rdnn.preprocessor import RDNNPreprocessor

_POSTS_A_BATCH = 256


@dataclass(frozen=True)
class Attention:
    """`weights` has a list for each attention layer, by name: one weight a word, adding up to 1.

    `words` are those that the nine rules leave of the post.
    """

    words: list[str]
    weights: dict[str, list[float]]

    @property
    def darkest(self) -> float:
        """The top of a heat map's scale. It leaves even attention pale."""
        return max(min(3 / len(self.words), 1), *map(max, self.weights.values()))


def attention_layers(network: Any) -> list[Any]:
    from rumor_keras.networks.layers import SequenceAttention

    return [layer for layer in network.layers if isinstance(layer, SequenceAttention)]


def attention_weights(
    network: Any, preprocessor: "RDNNPreprocessor", posts: Any
) -> list[Attention]:
    """How much each attention layer weighs each word, for each post.

    Args:
        network: A Keras model with `SequenceAttention` layers, such as `build_rdnn` gives.
        preprocessor: The `RDNNPreprocessor` that feeds it.
        posts: One text, a list of texts, a DataFrame, a `Corpus` or a `Path`.

    >>> from rumor_keras import RDNNPreprocessor, build_rdnn
    >>> preprocessor = RDNNPreprocessor().adapt(["Schools are closed"])
    >>> network = build_rdnn(preprocessor.vocabulary_size)
    >>> (attention,) = attention_weights(network, preprocessor, "Schools are closed!")
    >>> attention.words, list(attention.weights)
    (['school', 'close'], ['conv_attention', 'bilstm_attention'])
    """
    from rumor_keras.networks.fast.swap import with_fast_layers
    from rumor_keras.utils.backend import keras

    if not (layers := attention_layers(network)):
        raise InputError("this network has no SequenceAttention layer; train rdnn")
    sequences = {layer.name: keras.tree.flatten(layer.input)[0] for layer in layers}
    up_to_attention = with_fast_layers(keras.Model(network.inputs[0], sequences))
    corpus = load_posts(posts)
    words, examples = preprocessor.words(corpus), preprocessor.examples(corpus)
    found = [Attention(its_words, {}) for its_words in words]
    for events in examples.unpadded(_POSTS_A_BATCH):
        indices = examples.inputs(events)["words"]
        inputs = up_to_attention(indices)
        for layer in layers:
            if inputs[layer.name].shape[1] != indices.shape[1]:
                continue  # after a pooling or a stride, a step is no longer one word
            weights = np.asarray(layer.attention(inputs[layer.name], indices > 0))
            for event, row in zip(events, weights, strict=True):
                found[event].weights[layer.name] = row[: len(words[event])].tolist()
    return found
