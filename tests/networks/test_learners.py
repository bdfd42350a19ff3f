"""What every named network can do."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import TINY_DRNN, TINY_TWEETS, python
from scipy.special import softmax

from rumor_keras import (
    Corpus,
    DRNNPreprocessor,
    InputError,
    RDNNPreprocessor,
    build_drnn,
    build_rdnn,
)
from rumor_keras.learner import Schedule, TrainingData
from rumor_keras.networks.drnn import rivals as thread_rivals
from rumor_keras.networks.drnn.learner import DLSTM, DGRUWithEmbedding
from rumor_keras.networks.rdnn import rivals as tweet_rivals
from rumor_keras.networks.rdnn.learner import RDNN
from rumor_keras.utils.backend import keras

layers = keras.layers
CLASSES = ("false", "true", "unverified")
TWEETS = TINY_TWEETS | {"vectors": "glove"}
RIVALS_ON_THREADS = {
    thread_rivals.GRU2: {"groups": 3, "units": 4},
    thread_rivals.CI: {"groups": 3, "units": 4},
    thread_rivals.DRNNOnTfidf: TINY_DRNN,
    thread_rivals.DRNNOnDoc2vec: TINY_DRNN,
}
RIVALS_ON_TWEETS = [kind for kind in vars(tweet_rivals).values() if kind in RDNN.__subclasses__()]
SETTINGS = {
    DLSTM: TINY_DRNN,
    DGRUWithEmbedding: TINY_DRNN,
    **RIVALS_ON_THREADS,
    **dict.fromkeys([RDNN, *RIVALS_ON_TWEETS], TWEETS),
}


@pytest.fixture(scope="module")
def three(english):
    return replace(english.take(range(30)), labels=np.arange(30) % 3, classes=CLASSES)


def fit(kind, corpus, build=None, **settings):
    learner = kind(SETTINGS[kind] | settings, "en", 0, build)
    learner.classes = len(corpus.classes)
    learner.fit(TrainingData(corpus, np.arange(len(corpus)) < 9), Schedule(epochs=1))
    return learner


def is_plain(tree):
    if isinstance(tree, dict | list):
        return all(map(is_plain, tree.values() if isinstance(tree, dict) else tree))
    return isinstance(tree, str | int | float) or tree.dtype.kind in "iuf"


@pytest.mark.parametrize("kind", SETTINGS)
def test_a_network_learns_three_classes_and_is_restored_from_its_state(kind, three):
    learner = fit(kind, three)
    few = three.take([0, 1])
    logits = learner.log_odds(few)
    assert logits.shape == (2, 3) and learner.log_odds(three.take([])).shape == (0, 3)
    inputs = learner.model_inputs(few)
    stock = learner.model(inputs if len(inputs) > 1 else next(iter(inputs.values())))
    np.testing.assert_allclose(softmax(logits, axis=1), stock, atol=1e-5)

    assert is_plain(learner.state())
    restored = kind(SETTINGS[kind], "en", 0)
    restored.classes = 3
    restored.restore(learner.state())
    restored.model = restored.rebuild()
    restored.model.set_weights(learner.model.get_weights())
    np.testing.assert_allclose(restored.log_odds(few), logits, atol=1e-6)

    assert (learner.preprocessor is None) == (kind in RIVALS_ON_THREADS)
    assert (learner.attention(few) is not None) == (kind in (RDNN, tweet_rivals.AttentionRNN))


def own_network(*head):
    return keras.Sequential([layers.Embedding(5000, 4), layers.GlobalAveragePooling1D(), *head])


def test_a_users_function_reads_the_classes_and_may_end_in_its_own_softmax(three):
    def build(preprocessor):
        positive = layers.Dense(len(preprocessor.classes), "exponential")
        return own_network(positive, layers.Lambda(lambda x: x / keras.ops.sum(x, 1, True)))

    learner = fit(RDNN, three, build)
    logits = learner.log_odds(three.take([0]))
    stock = learner.model(learner.preprocessor(three.take([0])))
    np.testing.assert_allclose(softmax(logits, axis=1), stock, atol=1e-6)


@pytest.mark.parametrize("head", [(1, "sigmoid"), (2, "softmax"), (4, "softmax")])
def test_a_head_of_the_wrong_width_is_named(head, three):
    with pytest.raises(InputError, match=r"there are 3 classes; end it in Dense\(3, activation"):
        fit(RDNN, three, lambda _: own_network(layers.Dense(*head)))


@pytest.mark.parametrize("kind", SETTINGS)
def test_the_number_of_classes_is_no_setting(kind):
    with pytest.raises(InputError, match="classes"):
        kind({"classes": 3}, "en", 0)


@pytest.mark.parametrize("kind", RIVALS_ON_THREADS)
def test_a_network_without_a_papers_preprocessor_refuses_a_build_function(kind):
    with pytest.raises(InputError, match="takes no build function"):
        kind({}, "en", 0, own_network)


@pytest.mark.parametrize("paper", ["drnn", "rdnn"])
def test_three_classes_train_under_plain_keras(paper, three, tmp_path):
    preprocessor = (DRNNPreprocessor(2, 9) if paper == "drnn" else RDNNPreprocessor()).adapt(three)
    preprocessor.save(tmp_path / "preprocessor.json")
    assert type(preprocessor).load(tmp_path / "preprocessor.json").classes == CLASSES
    if paper == "drnn":
        model = build_drnn("simple", 2, 9, (4, 4), 3, classes=3)
    else:
        model = build_rdnn(preprocessor.vocabulary_size, 4, 2, lstm_units=2, classes=3)
    model.compile("adam", "sparse_categorical_crossentropy")
    batches = preprocessor.dataset(three)
    assert np.isfinite(model.fit(batches, verbose=0, shuffle=False).history["loss"]).all()
    assert next(iter(batches))[1].numpy().tolist() == three.labels.tolist()


def test_a_datasets_labels_index_the_classes_that_adapt_saw(three, tmp_path):
    preprocessor = RDNNPreprocessor().adapt(three)
    posts, names = ["one", "two"], ["unverified", "true"]
    (tmp_path / "test.csv").write_text("text,label\none,unverified\ntwo,true\n")
    for data in (
        [posts, names],
        [Corpus.from_texts(posts, [0, 1], names)],
        [tmp_path / "test.csv"],
    ):
        ((_, labels),) = preprocessor.dataset(*data)
        assert labels.numpy().tolist() == [2, 1]
    with pytest.raises(InputError, match="has the class 'satire'"):
        preprocessor.dataset(posts, ["satire", "true"])
    with pytest.raises(InputError, match="give adapt a Corpus"):
        preprocessor.adapt(posts).dataset(posts, [0, 2])


def test_a_builder_imports_no_reader_and_no_preprocessor():
    script = "import sys; from rumor_keras import build_drnn, build_rdnn; print(*sys.modules)"
    ours = [name for name in python("-c", script).stdout.split() if "rumor_keras" in name]
    assert not [name for name in ours if "datasets" in name or "pipeline" in name]
