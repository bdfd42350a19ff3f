"""The two preprocessors, used on their own with plain Keras."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import threads
from hypothesis import given, settings
from hypothesis import strategies as st

from rumor_keras import DRNNPreprocessor, InputError, RDNNPreprocessor, build_rdnn, split
from rumor_keras.evaluation.splits import make_folds
from rumor_keras.text import lemmas
from rumor_keras.text.rules import RULES, clean
from rumor_keras.utils.backend import keras, tf

EVENT = [("s", 0, 1), ("a a", 1, 5), ("b", 2, np.nan), ("c", 3, 70), ("d", 4, 1), ("new", 7200, 2)]
WORDS = ["s s s s s a a a a b b b c c d"]


@pytest.fixture(scope="module")
def tweets(english):
    return RDNNPreprocessor(vectors="glove", embedding_dim=8).adapt(english.take(range(200)))


@pytest.fixture(scope="module")
def streams(chinese):
    return DRNNPreprocessor(groups=3, group_length=20).adapt(chinese.take(range(200)))


def order_of(dataset):
    return [row[row > 0].tolist() for x, _ in dataset.as_numpy_iterator() for row in x]


def test_split_gives_the_parts_that_the_tables_use(english):
    parts, (fold,) = split(english, seed=3), make_folds(english, "random", 3, 0.3)
    assert [part.ids.tolist() for part in parts] == [english.ids[rows].tolist() for rows in fold]
    with pytest.raises(InputError, match="unknown split"):
        split(english, "cross-validation")


def test_the_papers_encoding_step_by_step():
    preprocessor = DRNNPreprocessor(groups=2, group_length=3).adapt(WORDS)
    assert preprocessor(threads(EVENT, EVENT[:1])).tolist() == [
        [[2, 0, 0], [5, 3, 3], [1, 6, 0]],  # by followers, the unknown last, and cut at 3
        [[2, 0, 0], [0, 0, 0], [0, 0, 0]],
    ]


def test_the_filters_come_before_the_vocabulary_and_the_groups():
    preprocessor = DRNNPreprocessor(2, 3, hours=1, followers=(5, None)).adapt(threads(EVENT))
    assert preprocessor.vocabulary.words.to_pylist() == ["a", "c", "s"]
    steps = preprocessor.steps(threads(EVENT))
    assert steps["deadline"] == ["s", "a a", "b", "c", "d"]
    assert steps["groups"] == [["s"], ["a a"], ["c"]]
    assert steps["indices"] == [[4], [2, 2], [3]]
    assert steps["padded"].tolist() == [[4, 0, 0], [2, 2, 0], [3, 0, 0]]
    with pytest.raises(InputError, match="no follower counts"):
        DRNNPreprocessor(followers=(5, None)).adapt([["a source", "a reply"]])


def test_steps_shows_a_tweet_after_each_rule(tweets, english):
    post = english.post_texts()[0]
    steps = tweets.steps(post)
    assert list(steps) == ["as posted", "decode", *RULES, "words", "indices"]
    assert steps["fold_white_space"] == clean(post) == " ".join(steps["words"])
    assert (
        tweets.vocabulary.words.take(np.array(steps["indices"]) - 2).to_pylist() == steps["words"]
    )


def test_a_dataset_keeps_the_order_unless_it_is_shuffled_anew_each_epoch(tweets, english):
    ordered = tweets.dataset(english, batch_size=50)
    expected = [tweets(post)[0].tolist() for post in english.sources.post_texts()]
    assert len(ordered) == 5 and order_of(ordered) == expected
    assert np.concatenate([y for _, y in ordered]).tolist() == english.labels.tolist()

    shuffled = tweets.dataset(english, batch_size=50, shuffle=True, seed=1)
    first, second = order_of(shuffled), order_of(shuffled)
    assert expected != first != second and sorted(first) == sorted(second) == sorted(expected)
    assert order_of(tweets.dataset(english, batch_size=50, shuffle=True, seed=1)) == first
    orders = []
    for seed in (5, 5, 6):
        keras.utils.set_random_seed(seed)
        orders.append(order_of(tweets.dataset(english, shuffle=True)))
    assert orders[0] == orders[1] != orders[2]


def test_posts_without_labels_give_batches_without_targets(tweets):
    (batch,) = tweets.dataset(["a hoax", "the bridge"])
    ((_, labels),) = tweets.dataset(pd.DataFrame({"text": ["a", "b"], "label": ["fake", "real"]}))
    ((_, listed),) = tweets.dataset(["a", "b"], [1, 0])
    (unlabelled,) = tweets.dataset(pd.DataFrame({"text": ["a hoax", "the bridge"]}))
    assert batch.numpy().tolist() == unlabelled.numpy().tolist()
    assert labels.numpy().tolist() == listed.numpy().tolist() == [1, 0]


@settings(max_examples=12)
@given(st.lists(st.text("ab 谣言#@,😱", max_size=20), min_size=1, max_size=5))
def test_map_gives_what_a_call_gives(tweets, streams, posts):
    for preprocessor in (tweets, streams):
        pairs = tf.data.Dataset.from_tensor_slices((posts, list(range(len(posts)))))
        ((batch, targets),) = pairs.batch(9).map(preprocessor)
        np.testing.assert_array_equal(batch, preprocessor(posts))
        assert targets.numpy().tolist() == list(range(len(posts)))


def test_map_takes_single_posts_and_ragged_threads(tweets, streams):
    posts = ["The bridge is shut now", "hoax"]
    (batch,) = tf.data.Dataset.from_tensor_slices(posts).map(tweets).padded_batch(2)
    np.testing.assert_array_equal(batch, tweets(posts))
    events = [["地铁停运", "真的吗", "假的"], ["地铁正常"]]
    (batch,) = tf.data.Dataset.from_tensor_slices(tf.ragged.constant(events)).batch(2).map(streams)
    np.testing.assert_array_equal(batch, streams(events))
    assert (batch.numpy()[:, :, 0] > 0).sum(axis=1).tolist() == [3, 1]
    adapted = RDNNPreprocessor().adapt(tf.data.Dataset.from_tensor_slices((posts, [0, 1])).batch(1))
    assert adapted.vocabulary.words.to_pylist() == ["bridge", "hoax", "shut"]


def test_word_vectors_start_the_embedding(tweets, tmp_path):
    fitted = tweets.word_vectors()
    assert fitted.shape == (tweets.vocabulary_size, 8)
    (weights,) = build_rdnn(embedding_matrix=fitted).get_layer("embedding").get_weights()
    np.testing.assert_array_equal(weights, fitted)
    (tmp_path / "mine.txt").write_text("hoax 1 0 0\nbridge -1 0 0\n")
    matrix = RDNNPreprocessor().adapt(["bridge hoax"]).word_vectors(tmp_path / "mine.txt")
    assert np.sign(matrix[2:]).tolist() == [[-1, 0, 0], [1, 0, 0]]


def test_a_saved_preprocessor_gives_the_same_batches(tweets, english, chinese, tmp_path):
    streams = DRNNPreprocessor(3, 20, hours=2, followers=(100, None)).adapt(chinese)
    for preprocessor, corpus in ((tweets, english), (streams, chinese)):
        preprocessor.save(tmp_path / "saved.json")
        loaded = type(preprocessor).load(tmp_path / "saved.json")
        for copy in (loaded, pickle.loads(pickle.dumps(preprocessor))):
            np.testing.assert_array_equal(copy(corpus), preprocessor(corpus))
    with pytest.raises(InputError, match="call adapt again"):
        loaded.word_vectors()
    with pytest.raises(InputError, match="holds a DRNNPreprocessor"):
        RDNNPreprocessor.load(tmp_path / "saved.json")
    (tmp_path / "saved.json").write_text('{"format_version": 1, "ki')
    with pytest.raises(InputError, match="not a whole saved preprocessor"):
        DRNNPreprocessor.load(tmp_path / "saved.json")


def test_forms_that_training_never_saw_find_their_lemma():
    preprocessor = RDNNPreprocessor(vectors="glove").adapt(["The child goes"])
    assert preprocessor.steps("Children went")["words"] == ["child", "go"]
    assert lemmas.lemma_table(["mouse"])["mice"] == "mouse"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RDNNPreprocessor()(["a post"]), "call adapt"),
        (lambda: DRNNPreprocessor()(tf.constant(["a"])), "call adapt"),
        (lambda: RDNNPreprocessor().adapt([]), "at least one post"),
        (lambda: RDNNPreprocessor(max_words=0), "max_words"),
        (lambda: RDNNPreprocessor(skip_rules=["stem"]), "unknown rule 'stem'"),
        (lambda: RDNNPreprocessor().adapt(["a"]).dataset(["a"], batch_size=0), "batch_size"),
        (lambda: RDNNPreprocessor().adapt(["a"])(tf.constant([1])), "reads text"),
        (lambda: DRNNPreprocessor().adapt([["a"], []]), "thread is empty"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
