"""The fast layers compute what stock Keras does."""

import numpy as np
import pytest

from rumor_keras import MeanEmbedding, MultiConv1D, build_drnn, build_rdnn
from rumor_keras.networks.fast.bands import BandedProjection, cut_into_bands
from rumor_keras.networks.fast.swap import with_fast_layers
from rumor_keras.networks.fast.unpadded import share_batch, word_shares
from rumor_keras.utils.backend import keras, tf
from rumor_keras.utils.ragged import Ragged

layers = keras.layers
# Padded on the right, one word, empty, padded on the left, and with holes.
MASKS = np.array([[1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 0, 0], [0] * 6, [0, 0, 1, 1, 1, 1], [1, 0] * 3])


def assert_close(actual, expected):
    expected = np.asarray(tf.convert_to_tensor(expected))
    scale = max(np.abs(expected).max(), 1e-3)
    np.testing.assert_allclose(tf.convert_to_tensor(actual), expected, atol=2e-4 * scale)


def outputs_and_gradients(forward, variables):
    with tf.GradientTape() as tape:
        outputs = forward()
        loss = tf.reduce_sum(tf.sin(outputs))
    gradients = tape.gradient(loss, [variable.value for variable in variables])
    # An optimizer squares an embedding's gradient for each use of a word, so the uses must agree.
    return [outputs, *(g.values if isinstance(g, tf.IndexedSlices) else g for g in gradients)]


def assert_swapped_and_equal(stock, inputs):
    fast = with_fast_layers(stock)
    assert type(fast.layers[-1]) is not type(stock.layers[-1])
    results = [outputs_and_gradients(lambda m=m: m(inputs), stock.weights) for m in (fast, stock)]
    for actual, expected in zip(*results, strict=True):
        assert_close(actual, expected)


def kinds(model):
    return [type(layer).__name__ for layer in model.layers if type(layer) is not layers.InputLayer]


def test_the_papers_networks_get_every_fast_layer():
    drnn = with_fast_layers(build_drnn(dense_units=(4, 4)), bands=True)
    assert kinds(drnn) == ["BandedProjection", "Dense", *["FastLSTM"] * 2, "Dense", "Activation"]
    assert {"FastConvolution", "FastLSTM"} < set(kinds(with_fast_layers(build_rdnn(9, 4))))


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(
    ("width", "lengths"),
    [
        (3000, [0, 5, 64, 65, 160, 400, 1500, 3000, 0, 54]),
        (3000, [3, 1, 0]),
        (50, [50, 7]),
        (80, [0, 0]),
        (400, [400, 385, 384]),
        (70, [66, 0] * 40),
    ],
)
def test_bands_equal_stock_normalization_and_dense(width, lengths, training):
    rng = np.random.default_rng(0)
    rows = Ragged.from_lengths(rng.integers(1, 90_000, sum(lengths)).astype("float32"), lengths)
    norm, dense = layers.BatchNormalization(), layers.Dense(12, activation="relu")
    dense(norm(rows.padded(width)))
    start = [rng.uniform(0.5, 1.5, width), rng.normal(size=width)]
    start += [rng.uniform(0, 1e4, width), rng.uniform(1e7, 1e9, width)]

    def measure(forward):
        norm.set_weights(start)
        found = outputs_and_gradients(forward, norm.trainable_variables + dense.trainable_variables)
        return [*found, *norm.get_weights()[2:]]

    stock = measure(lambda: dense(norm(rows.padded(width), training=training)))
    bands, project = cut_into_bands(rows, 1, width), BandedProjection(norm, dense)
    banded = measure(lambda: tf.gather(project(bands, training=training), bands["places"][:, 0]))
    for actual, expected in zip(banded, stock, strict=True):
        assert_close(actual, expected)
    assert np.allclose(stock[-1], start[3]) != training


def test_batches_have_few_heights_whatever_their_share_of_empty_rows():
    """Each height costs memory for the life of the process."""
    batches = [Ragged.from_lengths(np.ones(n), np.arange(200) < n) for n in range(201)]
    assert len({len(cut_into_bands(rows, 1, 100)["band0"]) for rows in batches}) <= 7


@pytest.mark.parametrize(("features", "masked"), [(3, True), (40, True), (40, False)])
@pytest.mark.parametrize("sequences", [True, False])
@pytest.mark.parametrize("kind", ["plain", "zero_output_for_mask", "go_backwards", "both ways"])
def test_the_fast_lstm_equals_the_stock_layer_under_any_mask(features, masked, sequences, kind):
    x, mask = keras.Input((None, features)), keras.Input((None,), dtype="bool")
    layer = layers.LSTM(4, return_sequences=sequences, **({kind: True} if "_" in kind else {}))
    layer = layers.Bidirectional(layer) if kind == "both ways" else layer
    values = np.random.default_rng(0).normal(size=(5, 6, features)).astype("float32")
    if masked:
        assert_swapped_and_equal(keras.Model([x, mask], layer(x, mask=mask)), [values, MASKS > 0])
    else:
        assert_swapped_and_equal(keras.Model(x, layer(x)), values)


@pytest.mark.parametrize("widths", [(3, 4, 5), (1,), (2,), (8, 1)])
@pytest.mark.parametrize(("time", "mask"), [(1, "given"), (6, "given"), (6, "zero"), (6, None)])
def test_convolving_distinct_words_equals_the_stock_layers(widths, time, mask):
    words = keras.Input((None,), dtype="int32")
    embedded = layers.Embedding(9, 5, mask_zero=mask == "zero")(words)
    masks = [words > 1] if mask == "given" else []
    stock = keras.Model(words, MultiConv1D(3, widths)(embedded, *masks))
    rng = np.random.default_rng(0)
    stock.set_weights([rng.normal(size=weights.shape) for weights in stock.weights])
    assert_swapped_and_equal(stock, rng.integers(1, 9, (5, time)) * MASKS[:, :time])


@pytest.mark.parametrize(
    "edit",
    [
        lambda call: lambda self, x, mask=None: keras.ops.tanh(call(self, x, mask)),
        lambda call: lambda self, x, mask=None: tf.nn.dropout(call(self, x, mask), 0.5),
        lambda call: lambda self, x, mask=None: (self.add_loss(tf.norm(x)), call(self, x, mask))[1],
    ],
)
def test_an_edit_of_our_own_convolution_leaves_it_to_keras(edit, monkeypatch):
    monkeypatch.setattr(MultiConv1D, "call", edit(MultiConv1D.call))
    assert "MultiConv1D" in kinds(with_fast_layers(build_rdnn(9, 4)))


@pytest.mark.parametrize(
    "options",
    [
        {"activation": "relu"},
        {"dropout": 0.1},
        {"use_bias": False},
        {"activity_regularizer": "l2"},
        {"dtype": "float64"},
    ],
)
def test_an_lstm_with_other_options_is_left_to_keras(options):
    x, layer = keras.Input((None, 3)), layers.LSTM(4, **options)
    assert with_fast_layers(keras.Model(x, layer(x))).layers[-1] is layer


@pytest.mark.parametrize("masked", [True, False])
@pytest.mark.parametrize("sequences", [True, False])
@pytest.mark.parametrize("kind", [layers.GRU, layers.SimpleRNN])
def test_the_fast_gru_and_simple_rnn_equal_the_stock_layers_under_any_mask(kind, sequences, masked):
    x, mask = keras.Input((None, 7)), keras.Input((None,), dtype="bool")
    rng = np.random.default_rng(0)
    # The dense layer is there for the gradient of the recurrent layer's input.
    layer, values = kind(4, return_sequences=sequences), rng.normal(size=(5, 6, 7))
    outputs = layer(layers.Dense(3)(x), mask=mask if masked else None)
    stock = keras.Model([x, mask][: 1 + masked], outputs)
    stock.set_weights([rng.normal(size=weights.shape) / 2 for weights in stock.weights])
    assert_swapped_and_equal(stock, [values.astype("float32"), MASKS > 0][: 1 + masked])


@pytest.mark.parametrize(
    "options", [{"reset_after": False}, {"go_backwards": True}, {"recurrent_dropout": 0.1}]
)
def test_a_gru_with_other_options_is_left_to_keras(options):
    x, layer = keras.Input((None, 3)), layers.GRU(4, **options)
    assert with_fast_layers(keras.Model(x, layer(x))).layers[-1] is layer


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("lengths", [[3, 0, 9, 1, 0, 0], [9] * 6, [0] * 6, [2, 1] * 48])
def test_unpadded_groups_equal_the_padded_drnn_with_an_embedding(lengths, training):
    rng = np.random.default_rng(0)
    # The embedding knows 8 of the 12 indices.
    rows = Ragged.from_lengths(rng.integers(1, 12, sum(lengths)).astype("int32"), lengths)
    stock = build_drnn("lstm", 2, 9, (5, 4), 3, embedding=True, vocabulary_size=8, embedding_dim=6)
    fast = with_fast_layers(stock, bands=True)
    assert kinds(fast)[0] == "EmbeddedProjection"
    start = [rng.uniform(0.1, 1, w.shape) - 0.5 * w.trainable for w in stock.weights]

    def measure(model, inputs):
        stock.set_weights(start)
        with tf.GradientTape() as tape:
            output = model(inputs, training=training)
        gradients = tape.gradient(output, [v.value for v in stock.trainable_variables])
        return [output, *gradients, *stock.get_layer("Norm").get_weights()]

    expected = measure(stock, rows.padded(9).reshape(-1, 3, 9).astype("float32"))
    actual = measure(fast, share_batch(word_shares(rows, 12), 3))
    for pair in zip(actual, expected, strict=True):
        assert_close(*pair)


def test_an_edit_of_our_own_embedding_leaves_it_to_keras(monkeypatch):
    call = MeanEmbedding.call
    monkeypatch.setattr(MeanEmbedding, "call", lambda self, indices: 2 * call(self, indices))
    network = build_drnn("lstm", 2, 9, (5, 4), 3, embedding=True, vocabulary_size=8)
    assert kinds(with_fast_layers(network, bands=True))[0] == "MeanEmbedding"
