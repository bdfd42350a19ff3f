"""The builders' layers, and that padding changes nothing."""

import numpy as np
import pytest

from rumor_keras import (
    HybridPooling,
    MeanEmbedding,
    MultiConv1D,
    SequenceAttention,
    build_drnn,
    build_rdnn,
)
from rumor_keras.utils.backend import keras


@pytest.mark.parametrize("cell", ["simple", "gru", "lstm"])
def test_the_drnn_reads_like_table_2(cell):
    layers = [(layer.name, layer.output.shape[1:]) for layer in build_drnn(cell).layers]
    assert layers == [
        ("Input", (33, 3000)),
        ("Norm", (33, 3000)),
        ("Fully-Conn1", (33, 800)),
        ("Fully-Conn2", (33, 256)),
        ("RNN1", (33, 32)),
        ("RNN2", (32,)),
        ("Fully-Conn3", (1,)),
        ("Prob", (1,)),
    ]


def test_the_rdnn_has_nine_layers_and_the_printed_dense_size():
    model = build_rdnn()
    assert len(model.layers[1:]) == 9
    assert model.get_layer("embedding").count_params() == 5000 * 300
    assert model.get_layer("dense").count_params() == 16_512


@pytest.mark.parametrize(
    "name", ["rdnn", "cnn", "lstm", "bilstm", "cnn-bilstm", "kim-cnn", "cnn-lstm", "attention-rnn"]
)
def test_a_tweet_scores_the_same_alone_in_a_batch_and_padded(trained, name):
    model = trained(name).fitted.learner.model
    tweet, other = [5, 9, 2, 30, 7], list(range(2, 19))

    def score(rows, width):
        return model(np.array([row + [0] * (width - len(row)) for row in rows]))[0, 1].numpy()

    alone = score([tweet], len(tweet))
    for rows, width in (([tweet], 20), ([tweet], 200), ([tweet, other, [3]], 17)):
        assert score(rows, width) == pytest.approx(alone, abs=1e-6)
    assert score([other], 17) != pytest.approx(alone, abs=1e-6)
    assert np.isfinite(score([[]], 4))


def test_padding_gets_no_attention_and_enters_neither_pool():
    sequence = np.array([[[-1.0], [-3.0], [99.0]]], "float32")
    keep = np.array([[True, True, False]])
    assert HybridPooling()(sequence, keep).numpy().tolist() == [[-1, -2]]
    layer = SequenceAttention(3)
    layer(sequence, keep)
    weights = layer.attention(sequence, keep).numpy()[0]
    assert weights[2] == 0 and weights.sum() == pytest.approx(1)


def test_our_layers_take_the_mask_of_an_embedding_and_work_without_any():
    def model(mask_zero):
        embedding = keras.layers.Embedding(9, 4, mask_zero=mask_zero)
        return keras.Sequential(
            [embedding, MultiConv1D(3, (2, 3)), SequenceAttention(2), HybridPooling()]
        )

    masked, unmasked = model(True), model(False)
    short, padded = np.array([[5, 2]]), np.array([[5, 2, 0, 0]])
    np.testing.assert_allclose(masked(short), masked(padded), atol=1e-6)
    assert not np.allclose(unmasked(short), unmasked(padded), atol=1e-6)


def test_the_mean_embedding_averages_words_without_padding_and_reads_rare_ones_as_unknown():
    layer = MeanEmbedding(5, 3)
    means = layer(np.array([[[2, 4, 2, 0], [0, 0, 0, 0], [0, 9, 0, 3]]], "float32"))
    vectors = layer.get_weights()[0]
    expected = [vectors[[2, 4, 2]].mean(0), np.zeros(3), vectors[[1, 3]].mean(0)]
    np.testing.assert_allclose(means[0], expected, atol=1e-7)
