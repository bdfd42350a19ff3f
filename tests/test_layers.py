"""The tuned paths compute what stock Keras does, and padding changes nothing."""

import numpy as np
import pytest

from rumor_keras import load_corpus
from rumor_keras.detector.registry import MODELS
from rumor_keras.models.drnn import build_drnn
from rumor_keras.models.layers import HybridPooling, MultiConv1D, SequenceAttention
from rumor_keras.models.rdnn import build_rdnn, embed_words
from rumor_keras.text.tokenizers import detect_language
from rumor_keras.training.fast.bands import cut_into_bands, normalize_and_project
from rumor_keras.training.fast.fusion import fused
from rumor_keras.training.fast.optimizers import FusedOptimizer
from rumor_keras.utils.backend import keras, tf
from rumor_keras.utils.ragged import Ragged


def assert_close(actual, expected):
    expected = np.asarray(tf.convert_to_tensor(expected))
    scale = max(np.abs(expected).max(), 1e-3)
    np.testing.assert_allclose(tf.convert_to_tensor(actual), expected, atol=2e-4 * scale)


def outputs_and_gradients(forward, variables):
    with tf.GradientTape() as tape:
        outputs = forward()
        loss = tf.reduce_sum(tf.sin(outputs))
    return [outputs, *tape.gradient(loss, [variable.value for variable in variables])]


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
def test_folded_layers_equal_stock_normalization_and_dense(width, lengths, training):
    rng = np.random.default_rng(0)
    rows = Ragged.from_lengths(rng.integers(1, 90_000, sum(lengths)).astype("float32"), lengths)
    norm, dense = keras.layers.BatchNormalization(), keras.layers.Dense(12, activation="relu")
    dense(norm(rows.padded(width)))
    start = [rng.uniform(0.5, 1.5, width), rng.normal(size=width)]
    start += [rng.uniform(0, 1e4, width), rng.uniform(1e7, 1e9, width)]

    def measure(forward):
        norm.set_weights(start)
        found = outputs_and_gradients(forward, norm.trainable_variables + dense.trainable_variables)
        return [*found, *norm.get_weights()[2:]]

    stock = measure(lambda: dense(norm(rows.padded(width), training=training)))
    blocks, places = cut_into_bands(rows, width)
    folded = measure(
        lambda: tf.gather(normalize_and_project(norm, dense, blocks, len(rows), training), places)
    )
    for actual, expected in zip(folded, stock, strict=True):
        assert_close(actual, expected)
    assert np.allclose(stock[-1], start[3]) != training


def test_batches_have_few_heights_whatever_their_share_of_empty_rows():
    """Each height costs memory for the life of the process."""
    batches = [Ragged.from_lengths(np.ones(n), np.arange(200) < n) for n in range(201)]
    assert len({len(cut_into_bands(rows, 100)[0][0]) for rows in batches}) <= 7


@pytest.mark.parametrize("features", [3, 40])
@pytest.mark.parametrize("sequences", [True, False])
@pytest.mark.parametrize("both_ways", [True, False])
def test_fused_lstm_equals_the_stock_layer(features, sequences, both_ways):
    x, keep = keras.Input((None, features)), keras.Input((None,), dtype="bool")
    layer = keras.layers.LSTM(4, return_sequences=sequences, zero_output_for_mask=sequences)
    layer = keras.layers.Bidirectional(layer) if both_ways else layer
    stock = keras.Model([x, keep], layer(x, mask=keep))
    quick = fused(stock)
    values = np.random.default_rng(0).normal(size=(3, 6, features)).astype("float32")
    inputs = [values, np.arange(6) < np.array([[6], [1], [4]])]

    assert type(quick.layers[-1]) is not type(layer)
    results = [outputs_and_gradients(lambda m=m: m(inputs), stock.weights) for m in (quick, stock)]
    for actual, expected in zip(*results, strict=True):
        assert_close(actual, expected)


@pytest.mark.parametrize("widths", [(3, 4, 5), (1,), (2,), (8, 1)])
@pytest.mark.parametrize("time", [1, 6])
def test_convolving_distinct_words_equals_the_stock_layers(widths, time):
    words, embedded, keep = embed_words(9, 5)
    stock = keras.Model(words, MultiConv1D(3, widths)(embedded, keep))
    rng = np.random.default_rng(0)
    stock.set_weights([rng.normal(size=weights.shape) for weights in stock.weights])
    inputs = rng.integers(1, 9, (3, time)) * (np.arange(time) < np.array([[6], [1], [4]]))
    quick = fused(stock)

    assert not any(isinstance(layer, MultiConv1D) for layer in quick.layers)
    assert len(quick.trainable_variables) == len(stock.trainable_variables)
    results = [outputs_and_gradients(lambda m=m: m(inputs), stock.weights) for m in (quick, stock)]
    for actual, expected in zip(*results, strict=True):
        assert_close(actual, expected)


@pytest.mark.parametrize("name", ["dlstm", "dgru", "rdnn", "bilstm"])
def test_an_epoch_takes_the_steps_that_stock_keras_takes(name):
    """With more batches than one call to the graph takes, and a short last batch."""
    train = load_corpus("sample-en" if name in ("rdnn", "bilstm") else "sample").take(np.arange(71))
    small = {"group_length": 70, "groups": 3, "dense_units": (8, 4)}
    small = (
        small if name.startswith("d") else {"vectors": "glove", "embedding_dim": 8, "filters": 4}
    )
    settings = MODELS[name].options | small | {"batch_size": 2, "learning_rate": 1e-4}
    learner = MODELS[name].learner_class()(settings, detect_language(train), 0)
    learner.adapt(train)
    learner.model, stock = learner.build(), learner.build()
    start = learner.model.get_weights()
    stock.set_weights(start)
    adagrad = learner.rule == "adagrad"
    optimizer = keras.optimizers.Adagrad(1e-4, 0.0) if adagrad else keras.optimizers.RMSprop(1e-4)

    @tf.function(reduce_retracing=True)
    def stock_step(inputs, truth):
        with tf.GradientTape() as tape:
            rumor = stock(inputs, training=True)[:, -1]
            loss = keras.losses.binary_crossentropy(truth, rumor)
        # Left sparse, the gradients of a repeated word are squared before they are added.
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, stock.trainable_variables))
        optimizer.apply(list(gradients), stock.trainable_variables)
        return loss

    loss = next(learner.train_epochs(train))

    (inputs,) = learner.model_inputs(train).values()
    order = learner.examples(train).shuffled(2, np.random.default_rng(0))
    total = sum(float(stock_step(inputs[e], train.labels[e])) * len(e) for e in order)
    assert loss == pytest.approx(total / len(train), rel=1e-4)
    for first, ours, theirs in zip(start, learner.model.weights, stock.weights, strict=True):
        moved = np.linalg.norm(theirs.numpy() - first)
        assert np.linalg.norm(ours.numpy() - theirs.numpy()) <= 0.02 * moved + 1e-7


def test_an_lstm_with_other_settings_is_left_to_keras():
    x = keras.Input((None, 3))
    layer = keras.layers.LSTM(4, activation="relu")
    assert fused(keras.Model(x, layer(x))).layers[-1] is layer


@pytest.mark.parametrize(
    ("rule", "stock"),
    [
        ("adagrad", lambda: keras.optimizers.Adagrad(0.01, initial_accumulator_value=0)),
        ("rmsprop", lambda: keras.optimizers.RMSprop(0.01)),
        ("adam", lambda: keras.optimizers.Adam(0.01)),
    ],
)
def test_fused_optimizers_take_the_steps_that_keras_takes(rule, stock):
    rng = np.random.default_rng(0)
    ours, theirs = tf.Variable(np.ones(5, "float32")), keras.Variable(np.ones(5, "float32"))
    quick, stock = FusedOptimizer(rule, 0.01, [ours]), stock()
    for _ in range(6):
        gradient = tf.constant(rng.normal(size=5) * [1, 10, 1e-4, 0, 1], tf.float32)
        quick.apply([gradient])
        stock.apply([gradient], [theirs])
    np.testing.assert_allclose(ours, theirs.numpy(), atol=1e-6)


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
