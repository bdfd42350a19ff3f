"""An edited network trains in `Detector` as it does under plain `compile` and `fit`."""

import numpy as np
import pytest
from conftest import TINY_DRNN, TINY_TWEETS, python

from rumor_keras import (
    Detector,
    DRNNPreprocessor,
    HybridPooling,
    InputError,
    MultiConv1D,
    RDNNPreprocessor,
    SequenceAttention,
    build_drnn,
    build_rdnn,
)
from rumor_keras.utils.backend import keras

layers, ops = keras.layers, keras.ops
STREAM = {"groups": 3, "group_length": 70}
# More batches than one call to the graph takes, and a short last one.
EVENTS, HELD_OUT, BATCH = 81, 12, 2


def drnn(**edits):
    """A builder of the DRNN in which each named step is replaced by what `edits` makes."""

    def build(preprocessor):
        steps = {
            "norm": layers.BatchNormalization,
            "dense1": lambda: layers.Dense(8, activation="relu"),
            "dense2": lambda: layers.Dense(6, activation="relu"),
            "rnn1": lambda: layers.LSTM(4, return_sequences=True),
            "rnn2": lambda: layers.LSTM(4),
            "head": lambda: layers.Dense(1, activation="sigmoid"),
        }
        x = stream = keras.Input((4, 70))
        for make in (steps | edits).values():
            x = make()(x)
        return keras.Model(stream, x)

    return build


def rdnn(**edits):
    def build(preprocessor):
        steps = {
            "embedding": lambda: layers.Embedding(300, 8, mask_zero=True),
            "conv": lambda: MultiConv1D(4, (2, 3)),
            "attention": lambda: SequenceAttention(3),
            "rnn": lambda: layers.Bidirectional(layers.LSTM(3, return_sequences=True)),
            "pool": HybridPooling,
            "head": lambda: layers.Dense(2, activation="softmax"),
        }
        x = words = keras.Input((None,), dtype="int32")
        for make in (steps | edits).values():
            x = make()(x)
        return keras.Model(words, x)

    return build


def chain(*steps):
    return lambda x: chain(*steps[1:])(steps[0](x)) if steps else x


def twice(layer):
    return chain(layer, layer)


def with_skip(_):
    stream = keras.Input((4, 70))
    normalized = layers.BatchNormalization()(stream)
    x = layers.Concatenate()([layers.Dense(4, activation="tanh")(normalized), normalized])
    return keras.Model(stream, layers.Dense(1, activation="sigmoid")(layers.LSTM(3)(x)))


def compiled_on_logits(preprocessor):
    model = drnn(head=lambda: layers.Dense(1))(preprocessor)
    loss = keras.losses.BinaryFocalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.003, clipnorm=1), loss)
    return model


class Subclassed(keras.Model):
    def __init__(self, _=None):
        super().__init__()
        self.embedding = layers.Embedding(300, 4, mask_zero=True)
        self.lstm, self.head = layers.LSTM(3), layers.Dense(1, activation="sigmoid")

    def call(self, words):
        return self.head(self.lstm(self.embedding(words)))


EDITS = {
    "dlstm: as printed": lambda _: build_drnn("lstm", 3, 70, (8, 4), 4),
    "dlstm: with the embedding": lambda _: build_drnn("gru", 3, 70, (8, 4), 4, True, 300, 5),
    "dlstm: dropout": drnn(dense2=lambda: chain(layers.Dropout(0.5), layers.Dense(6))),
    "dlstm: regularizers and constraints": drnn(
        norm=lambda: layers.BatchNormalization(momentum=0.5, gamma_regularizer="l1"),
        dense1=lambda: layers.Dense(
            8, "elu", kernel_regularizer="l2", kernel_constraint=keras.constraints.MaxNorm(0.5)
        ),
        dense2=lambda: layers.Dense(6, activity_regularizer="l2"),
        rnn2=lambda: layers.LSTM(4, recurrent_regularizer="l2", bias_constraint="non_neg"),
    ),
    "dlstm: softmax head, frozen and shared layers": drnn(
        norm=lambda: layers.BatchNormalization(trainable=False),
        dense1=lambda: layers.Dense(8, activation="tanh"),
        dense2=lambda: twice(layers.Dense(8, activation="gelu")),
        rnn1=lambda: layers.LSTM(4, return_sequences=True, trainable=False),
        head=lambda: layers.Dense(2, activation="softmax"),
    ),
    "dlstm: an embedding": drnn(
        norm=lambda: chain(
            layers.Embedding(2000, 3), lambda x: ops.mean(x, axis=2), layers.BatchNormalization()
        )
    ),
    "dlstm: other normalization and cells": drnn(
        norm=lambda: layers.BatchNormalization(axis=1, center=False),
        dense2=lambda: chain(layers.Dense(6), layers.LayerNormalization(), layers.PReLU()),
        rnn1=lambda: layers.GRU(4, return_sequences=True, dropout=0.3),
    ),
    "dlstm: an activation across steps": drnn(
        dense2=lambda: layers.Dense(6, activation=lambda x: ops.softmax(x, axis=1))
    ),
    "dlstm: a skip from the normalization": with_skip,
    "dlstm: compiled on logits": compiled_on_logits,
    "rdnn: as printed": lambda p: build_rdnn(p.vocabulary_size, 8, 4, (2, 3), 3, 4, 3),
    "rdnn: a mask from the embedding": rdnn(
        conv=layers.Identity, rnn=lambda: layers.LSTM(3, go_backwards=True), pool=layers.Identity
    ),
    "rdnn: dropout and normalization": rdnn(
        conv=lambda: chain(layers.SpatialDropout1D(0.3), MultiConv1D(4, (3,))),
        attention=layers.BatchNormalization,
    ),
    "rdnn: regularizers, constraints and a sigmoid head": rdnn(
        embedding=lambda: layers.Embedding(
            300, 8, embeddings_regularizer="l2", activity_regularizer="l1"
        ),
        attention=lambda: layers.Dense(4, kernel_constraint="unit_norm"),
        head=lambda: layers.Dense(1, activation="sigmoid"),
    ),
    "rdnn: a frozen embedding and a shared LSTM": rdnn(
        embedding=lambda: layers.Embedding(300, 8, mask_zero=True, trainable=False),
        rnn=lambda: twice(layers.LSTM(8, return_sequences=True)),
    ),
    "rdnn: Sequential, of stock layers": lambda _: keras.Sequential(
        [
            layers.Embedding(300, 8),
            layers.Conv1D(4, 3, padding="same", activation="selu"),
            layers.Bidirectional(layers.SimpleRNN(3), merge_mode="sum"),
            layers.Dense(2, activation="softmax"),
        ]
    ),
    "rdnn: subclassed": Subclassed,
}


@pytest.fixture(scope="module")
def events(english):
    return english.take(np.arange(EVENTS))


def fit(name, build, events, callbacks=(), **settings):
    sizes = STREAM if name == "dlstm" else {"vocabulary_size": 300}
    arguments = {"epochs": 2, "batch_size": BATCH} | sizes | settings
    held_out = np.arange(EVENTS) < HELD_OUT
    return Detector(name, build=build, **arguments).fit(
        events, held_out=held_out, callbacks=callbacks
    )


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_trains_as_under_plain_compile_and_fit(edit, events, tmp_path):
    name, build = edit.partition(":")[0], EDITS[edit]
    detector = fit(name, build, events)

    validation, train = events.take(range(HELD_OUT)), events.take(range(HELD_OUT, EVENTS))
    preprocessor = DRNNPreprocessor(**STREAM) if name == "dlstm" else RDNNPreprocessor(300)
    preprocessor.adapt(train)
    keras.utils.set_random_seed(0)
    model = build(preprocessor)
    (batch,) = preprocessor.signature.values()
    two_classes = model(keras.Input(tuple(batch.shape[1:]))).shape[-1] == 2
    start = model.get_weights()
    if not model.compiled:
        model.compile(
            keras.optimizers.Adagrad(0.001, 0.0) if name == "dlstm" else "rmsprop",
            "sparse_categorical_crossentropy" if two_classes else "binary_crossentropy",
            metrics=["accuracy"],
        )
    history = model.fit(
        preprocessor.dataset(train, batch_size=BATCH, shuffle=True, seed=0),
        validation_data=preprocessor.dataset(validation, batch_size=BATCH),
        epochs=2,
        shuffle=False,
        verbose=0,
    ).history

    assert detector.history.keys() == history.keys()
    for key, values in history.items():
        # Rounding can move a score across 0.5.
        slack = 1.1 / HELD_OUT if "accuracy" in key else 1e-4
        assert detector.history[key] == pytest.approx(values, abs=slack), key
    weights = list(zip(start, detector.network.get_weights(), model.get_weights(), strict=True))
    assert any(np.linalg.norm(theirs - first) > 0.01 for first, _, theirs in weights)
    for first, ours, theirs in weights:
        assert np.linalg.norm(ours - theirs) <= 0.01 * np.linalg.norm(theirs - first) + 1e-6

    plain = model(preprocessor(events.take([3])))[0, -1]
    plain = ops.sigmoid(plain) if "logits" in edit else plain
    assert detector.predict(events.take(range(9)))[3] == pytest.approx(float(plain), abs=1e-4)
    detector.save(tmp_path / "model")
    loaded = Detector.load(tmp_path / "model", build=build)
    np.testing.assert_allclose(loaded.predict(validation), detector.predict(validation), atol=1e-6)


@pytest.mark.parametrize("name", ["dlstm", "rdnn"])
def test_dropout_has_its_effect(name, events):
    def loss(rate):
        def head():
            return chain(
                layers.Dense(200),
                layers.LayerNormalization(),
                layers.Dropout(rate),
                layers.Dense(1, "sigmoid", False, "ones"),
            )

        build = (drnn if name == "dlstm" else rdnn)(head=head)
        return fit(name, build, events, epochs=1).history["loss"][0]

    assert loss(0.99) > loss(0.01) + 0.02


def test_without_fast_nothing_but_stock_keras_runs(events):
    slow, fast = (fit("dlstm", drnn(), events, fast=on) for on in (False, True))
    assert fast.fitted.learner.forward.layers != fast.network.layers
    assert slow.fitted.learner.forward.layers == slow.network.layers
    assert slow.history["loss"] == pytest.approx(fast.history["loss"], rel=1e-4)


def test_callbacks_get_the_users_network_and_every_batch(events, tmp_path):
    batches = []
    callbacks = [
        keras.callbacks.ModelCheckpoint(tmp_path / "best.keras"),
        keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate * (epoch == 0)),
        keras.callbacks.LambdaCallback(on_train_batch_end=lambda n, logs: batches.append(n)),
        keras.callbacks.EarlyStopping("learning_rate", mode="max", patience=5),
    ]
    detector = fit("rdnn", rdnn(), events, callbacks, epochs=None, patience=1)
    assert batches == list(range(35)) * 6
    assert detector.history["val_loss"] == pytest.approx(detector.history["val_loss"][:1] * 6)
    script = (
        "import rumor_keras, keras, numpy;"
        "print(keras.saving.load_model('best.keras')(numpy.array([[1]]))[0, 1].numpy())"
    )
    done = python("-c", script, cwd=tmp_path)
    assert float(done.stdout) == pytest.approx(detector.predict("")[0], abs=1e-6)


def test_an_interrupted_training_resumes_from_its_backup(events, tmp_path):
    def interrupt(epoch, logs):
        if epoch == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        stop = keras.callbacks.LambdaCallback(on_epoch_begin=interrupt)
        fit("dlstm", drnn(), events, [keras.callbacks.BackupAndRestore(tmp_path), stop], epochs=3)
    resumed = fit("dlstm", drnn(), events, [keras.callbacks.BackupAndRestore(tmp_path)], epochs=3)
    assert len(resumed.history["loss"]) == 1


def test_the_optimizer_is_the_users_choice(events, tmp_path):
    def losses(optimizer, **settings):
        detector = fit("dlstm", drnn(), events, optimizer=optimizer, epochs=1, **settings)
        detector.save(tmp_path, overwrite=True)
        return detector.history["loss"]

    shared = keras.optimizers.SGD(0.5)
    by_name = losses("sgd", learning_rate=0.5)
    assert by_name == losses(shared) == losses(shared) != losses("adagrad")
    decaying = keras.optimizers.SGD(0.5, weight_decay=0.1)
    assert losses(decaying) != by_name
    decaying.exclude_from_weight_decay(var_names=["."])
    assert losses(decaying) == by_name
    with pytest.raises(InputError, match="its own learning_rate"):
        losses(shared, learning_rate=0.1)
    with pytest.raises(InputError, match="unknown optimizer 'adman'"):
        losses("adman")


@pytest.mark.parametrize(
    "build",
    [
        lambda _: keras.Sequential(
            [
                keras.Input((12,)),
                layers.Embedding(300, 4),
                layers.Flatten(),
                layers.Dense(1, "sigmoid"),
            ]
        ),
        rdnn(conv=lambda: layers.Conv1D(4, 9), embedding=lambda: layers.Embedding(300, 8)),
    ],
)
def test_a_network_that_cannot_read_short_posts_gets_full_padding(build, events, tmp_path):
    fit("rdnn", build, events, epochs=1, max_words=12).save(tmp_path)
    detector = Detector.load(tmp_path)
    assert detector.preprocessor("hoax").shape == (1, 12) and 0 < detector.predict("hoax") < 1


@pytest.mark.parametrize(
    ("name", "build", "message"),
    [
        ("dlstm", lambda _: None, "must return a keras.Model"),
        ("dlstm", drnn(head=lambda: layers.Dense(1)), "not a probability"),
        ("dlstm", drnn(head=lambda: layers.Dense(1, "softmax")), "always 1"),
        ("dlstm", drnn(head=lambda: layers.Dense(3, "softmax")), r"shape \(None, 3\)"),
        ("dlstm", lambda _: build_drnn(dense_units=(2, 2)), r"gives \(None, 4, 70\)"),
        ("dlstm", keras.Sequential(), "must be a function"),
        ("rdnn-plus", rdnn(), "takes no build function"),
    ],
)
def test_a_builder_that_cannot_work_is_named(name, build, message, events):
    with pytest.raises(InputError, match=message):
        fit(name, build, events)


def test_an_edited_default_of_a_builder_is_trained(monkeypatch, events):
    monkeypatch.setattr(
        build_drnn, "__defaults__", ("lstm", 2, 30, (5, 3), 7, *build_drnn.__defaults__[5:])
    )
    network = Detector("dgru", epochs=1).fit(events).network
    assert network.input_shape == (None, 3, 30) and network.get_layer("RNN2").units == 7
    defaults = [(6, 2) if value == (3, 4, 5) else value for value in build_rdnn.__defaults__]
    monkeypatch.setattr(build_rdnn, "__defaults__", tuple(defaults))
    network = Detector("cnn", epochs=1, **TINY_TWEETS).fit(events).network
    assert network.get_layer("conv").widths == (6, 2)


def test_keras_settings_of_the_user_do_no_harm(tmp_path):
    (tmp_path / "keras.json").write_text('{"image_data_format": "channels_first"}')
    script = f"""
from rumor_keras import Detector
for name, sizes in (("rdnn", {TINY_TWEETS | {"fast": False}}), ("dlstm", {TINY_DRNN})):
    print(Detector(name, epochs=1, **sizes).fit("sample-en").predict("hoax")[0])
"""
    done = python("-c", script, KERAS_HOME=str(tmp_path), KERAS_BACKEND="jax")
    assert [0 < float(score) < 1 for score in done.stdout.split()] == [True, True]
