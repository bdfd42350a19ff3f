"""An exported network runs on a CPU, wherever it was trained."""

import numpy as np
import pytest

from rumor_keras import InputError, build_rdnn
from rumor_keras.networks.export import export
from rumor_keras.utils.backend import keras, tf

layers = keras.layers
WORDS = np.array([[2, 3, 4], [5, 1, 0]], np.int32)


class OwnLayer(layers.Layer):
    def __init__(self):
        super().__init__()
        self.parts = {"rnn": [layers.Bidirectional(layers.GRU(2))]}

    def call(self, sequence):
        return self.parts["rnn"][0](sequence)


def network_with(rnn, *head):
    x = words = keras.Input((None,), dtype="int32", name="words")
    for layer in (layers.Embedding(9, 3), rnn, *(head or [layers.Dense(1, "sigmoid")])):
        x = layer(x)
    return keras.Model(words, x)


def served(network, folder):
    export(folder, network)
    loaded = tf.saved_model.load(folder)
    return loaded.serve({"words": WORDS})["probability"].numpy()


@pytest.mark.parametrize(
    "build",
    [
        lambda: build_rdnn(9, 3, 2, lstm_units=2),
        lambda: network_with(layers.LSTM(2)),
        lambda: network_with(keras.Sequential([keras.Sequential([layers.GRU(2)])])),
        lambda: network_with(OwnLayer()),
    ],
    ids=["rdnn", "lstm", "nested", "own layer"],
)
def test_a_network_exported_beside_a_gpu_is_served_on_a_cpu(build, tmp_path, monkeypatch):
    network = build()
    expected = network(WORDS)[:, -1]
    monkeypatch.setattr("keras.src.backend.tensorflow.rnn._is_gpu_available", lambda: True)
    np.testing.assert_allclose(served(network, tmp_path), expected, atol=1e-6)
    traced = tf.function(network).get_concrete_function(WORDS)
    assert "CudnnRNN" in str(traced.graph.as_graph_def())  # the network itself keeps its kernel


def test_the_probabilities_have_a_column_for_each_of_several_classes(tmp_path):
    pool = layers.GlobalAveragePooling1D
    three = network_with(pool(), layers.Dense(3, "softmax"))
    np.testing.assert_allclose(served(three, tmp_path / "three"), three(WORDS), atol=1e-6)
    flat = network_with(pool(), layers.Dense(1, "sigmoid"), layers.Reshape(()))
    np.testing.assert_allclose(served(flat, tmp_path / "flat"), flat(WORDS), atol=1e-6)
    with pytest.raises(InputError, match="already exists"):
        export(tmp_path / "three", flat)
