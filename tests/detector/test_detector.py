"""The contract that every model keeps."""

import gc
import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from conftest import reads_tweets, small_detector, threads
from hypothesis import given, settings
from hypothesis import strategies as st

from rumor_keras import Corpus, Detector, InputError
from rumor_keras.baselines import svm_ts
from rumor_keras.datasets.sample import make_sample
from rumor_keras.detector.registry import MODELS, SAVABLE
from rumor_keras.ensemble.calibration import fit_calibration
from rumor_keras.evaluation.metrics import calibration_error
from rumor_keras.pipeline.batches import Examples
from rumor_keras.pipeline.filters import Interval, with_followers
from rumor_keras.utils.backend import tf

UNSEEN = np.arange(200, 240)


@pytest.mark.parametrize("name", MODELS)
def test_a_score_is_a_probability_and_owes_nothing_to_its_neighbours(
    trained, name, chinese, english
):
    detector, events = trained(name), (english if reads_tweets(name) else chinese).take(UNSEEN)
    scores = detector.predict(events)
    assert scores.shape == (40,) and ((scores >= 0) & (scores <= 1)).all()
    np.testing.assert_allclose(detector.predict(events.take([7, 3])), scores[[7, 3]], atol=1e-5)
    assert np.isfinite(detector.predict(["", "the!!", "😱", "未见过 zzzz"])).all()
    assert np.isfinite(detector.predict("")).all()
    assert detector.predict([]).shape == (0,)


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        *((name, None) for name in SAVABLE if "plus" not in name),
        *itertools.product(["drnn-plus", "rdnn-plus"], ["linear", "deep", "both"]),
    ],
)
def test_the_plain_keras_model_gives_the_detectors_scores(trained, name, paths, chinese, english):
    detector = trained(name, paths=paths) if paths else trained(name)
    events = (english if reads_tweets(name) else chinese).take(UNSEEN)
    inputs = detector.inputs(events)
    assert not detector.network.compiled
    outputs = detector.network(inputs if len(inputs) > 1 else next(iter(inputs.values())))
    np.testing.assert_allclose(outputs[:, -1], detector.predict(events), atol=1e-4)
    assert len(detector.history["loss"]) == (0 if paths == "linear" else 2)


@pytest.mark.skipif(tf.__version__ < "2.22", reason="its optimizers keep a graph for any model")
@pytest.mark.parametrize(
    "name", ["dlstm", "dgru", "dsrnn-embedding", "rdnn", "drnn-plus", "rdnn-plus"]
)
def test_tensorflow_keeps_nothing_of_a_detector_that_was_dropped(name, english):
    def graphs_and_examples():
        gc.collect()
        return Counter(kind for kind in map(type, gc.get_objects()) if issubclass(kind, kinds))

    kinds = (tf.Graph, tf.Variable, Examples)
    corpus = english.take(np.arange(40))
    counts = []
    for _ in range(2):
        deep = {"paths": "both"} if "plus" in name else {}
        small_detector(name, epochs=1, **deep).fit(corpus).predict(corpus)
        counts.append(graphs_and_examples())
    assert counts[1] == counts[0]


@pytest.mark.parametrize("name", ["drnn-plus", "rdnn-plus", "tfidf-svm", "svm-ts", "svm", "gru-2"])
def test_models_learn_the_sample_but_not_perfectly(name):
    corpus = make_sample("zh", events=500)
    detector = Detector(name).fit(corpus.take(np.arange(300)))
    assert 0.7 < detector.evaluate(corpus.take(np.arange(300, 500)))["accuracy"] < 0.99


@pytest.mark.parametrize(
    "name", ["dsrnn", "dgru", "dlstm", "rdnn", "cnn", "lstm", "bilstm", "cnn-bilstm"]
)
def test_the_papers_networks_learn_a_word_that_gives_the_label_away(name):
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 2
    filler = rng.choice(["road", "school", "water"], (200, 3))
    # The DRNN reads an index as a number, so the telling words are the commonest and the rarest.
    texts = [
        f"{f'hoax{n % 20}' if n % 2 else 'official official official'} {' '.join(words)}"
        for n, words in enumerate(filler)
    ]
    settings = {"epochs": 12, "batch_size": 4, "learning_rate": 0.01, "language": "en"}
    detector = small_detector(name, **settings).fit(texts[:160], labels[:160])
    assert np.mean((detector.predict(texts[160:]) > 0.5) == labels[160:]) > 0.9
    assert detector.history["accuracy"][-1] > 0.9


POSTS = st.tuples(
    st.sampled_from(["求证", "谢谢提醒", "", "已经辟谣了", "天哪"]),
    st.integers(1, 4 * 3600) | st.sampled_from([60, 4 * 3600]),
    st.sampled_from([500, 501, 9000]),
)


@pytest.mark.parametrize("name", ["dlstm", "drnn-plus"])
@settings(max_examples=15)
@given(replies=st.lists(POSTS, max_size=12), random=st.randoms(use_true_random=False))
def test_late_posts_filtered_posts_and_file_order_never_change_a_score(
    trained, name, replies, random
):
    def score(posts):
        return trained(name).predict(with_followers(threads(posts), Interval(500)), hours=4)

    posts = [("紧急扩散，北港地铁全线停运", 0, 3), *replies]
    noise = [("别再传了", 4 * 3600 + 1, 900), ("别再传了", 5, 499), ("别再传了", 5, np.nan)]
    mixed = random.sample(posts + noise, len(posts + noise))
    assert score(mixed) == score(posts)
    assert score([*posts, ("别再传了", 4 * 3600, 500)]) != score(posts)


def test_drnn_plus_reads_no_date_id_or_follower_count(trained, chinese):
    events = chinese.take(UNSEEN)
    changed = replace(
        events, times=events.times * 3, followers=events.followers[::-1], ids=events.ids[::-1]
    )
    detector = trained("drnn-plus")
    np.testing.assert_array_equal(detector.predict(changed), detector.predict(events))


def test_rare_rumors_are_found_and_the_probabilities_stay_honest():
    corpus = make_sample("en", events=3000).sources
    rare = corpus.take(np.flatnonzero((corpus.labels == 0) | (np.arange(3000) % 10 == 1)))
    train, test = rare.take(np.arange(1000)), rare.take(np.arange(1000, len(rare)))
    scores = Detector().fit(train).evaluate(test)
    assert scores["recall"] > 0.4 and scores["calibration_error"] < 0.06


def test_unfamiliar_posts_get_the_other_weights(trained, english):
    linear = trained("rdnn-plus").fitted.learner.linear
    posts = Corpus.from_texts([english.post_texts()[0], "Volcano ash grounds every plane"])
    seen, new = linear.blocks(posts).familiarity
    assert seen > 0.5 and new == 0
    familiar, other = np.split(np.abs(linear.transform(posts)[0].toarray()), 2, axis=1)
    assert familiar[0].sum() > other[0].sum() and familiar[1].sum() == 0 < other[1].sum()


def test_svm_ts_finds_one_svm_with_either_solver(monkeypatch):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 8))
    labels = (features[:, 0] + rng.normal(size=300) > 0.3).astype(int)
    by_kernel = svm_ts._LinearSVM(0.1).fit(features, labels).decision_function(features)
    monkeypatch.setattr(svm_ts, "_MOST_EVENTS_FOR_KERNEL", 10)
    direct = svm_ts._LinearSVM(0.1).fit(features, labels).decision_function(features)
    np.testing.assert_allclose(by_kernel, direct, atol=0.02)


def test_calibration_finds_a_known_slope_and_offset():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 1))
    truth = 1 / (1 + np.exp(-(2 * scores[:, 0] - 1.5)))
    labels = (rng.random(20_000) < truth).astype(int)
    (slope,), offset = fit_calibration(scores, labels, [5.0])
    assert (slope, offset) == pytest.approx((2, -1.5), abs=0.1)
    assert calibration_error(labels, truth) < 0.01 < calibration_error(labels, truth**2)


def test_training_stops_on_validation_and_keeps_the_best_epoch(english):
    noise = replace(english, labels=np.random.default_rng(0).permutation(english.labels))
    held_out = np.arange(240) < 60
    arguments = {"epochs": None, "learning_rate": 0.02, "patience": 2}
    detector = small_detector("cnn", **arguments).fit(noise, held_out=held_out)
    losses = detector.history["val_loss"]
    assert len(losses) == np.argmin(losses) + 3
    margins = detector.log_odds(noise)[held_out] * (2 * noise.labels[held_out] - 1)
    assert np.logaddexp(0, -margins).mean() == pytest.approx(min(losses), abs=1e-5)
    longer = small_detector("cnn", min_epochs=50, **arguments).fit(noise, held_out=held_out)
    assert len(longer.history["loss"]) == 50


def test_auto_picks_the_model_and_the_language(chinese, english):
    lone = Detector(epochs=1).fit(chinese.sources.post_texts(), chinese.labels).fitted
    threaded = Detector(epochs=1).fit(english).fitted
    assert (lone.name, lone.learner.language) == ("rdnn-plus", "zh")
    assert (threaded.name, threaded.learner.language) == ("drnn-plus", "en")


def test_long_posts_are_scored_and_explained_a_bounded_text_at_a_time(english, monkeypatch):
    detector = Detector("svm").fit(english)
    sizes, score = [], detector.fitted.learner.log_odds

    def measured(corpus):
        sizes.append(sum(map(len, corpus.post_texts())))
        return score(corpus)

    monkeypatch.setattr(detector.fitted.learner, "log_odds", measured)
    article = " ".join(f"word{number}" for number in range(3000))
    detector.predict([f"{number} {article}" for number in range(200)])
    detector.explain(article)
    assert sum(sizes) > 10_000_000 and max(sizes) < 1_100_000


def test_a_large_input_scores_as_its_parts_do(trained, english, monkeypatch):
    detector = trained("rdnn-plus")
    whole = detector.predict(english)
    monkeypatch.setattr("rumor_keras.corpus.CHUNK_BYTES", 7000)
    np.testing.assert_allclose(detector.predict(english), whole, atol=1e-5)


@pytest.mark.parametrize("name", ["drnn-plus", "rdnn-plus"])
def test_four_short_posts_are_enough_to_fit(name):
    detector = Detector(name, epochs=1).fit(["a", "b", "c", ""], [0, 1, 0, 1])
    assert np.isfinite(detector.predict(["a"])).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Detector().predict(["x"]), "not trained"),
        (lambda: Detector("bert").fit("sample"), "unknown model 'bert'"),
        (lambda: Detector("dlstm", leak=True).fit("sample"), "unknown setting 'leak'"),
        (lambda: Detector("rdnn", batch_size=0).fit("sample"), "batch_size"),
        (lambda: Detector("svm").fit("sample", callbacks=[print]), "takes no callbacks"),
        (lambda: Detector("svm").fit("sample", held_out=np.arange(9)), "held_out needs"),
        (lambda: Detector(epochs=0).fit("sample"), "epochs must be"),
        (lambda: Detector().fit(["a", "b"], [1, 1]), "one class only"),
        (lambda: Detector().fit(["a", "b"], [1]), "2 posts but 1 labels"),
        (lambda: Detector().fit(Corpus.from_texts(["a", "b"])), "without a label"),
        (lambda: Detector("majority").fit("sample").predict("posts.csv"), "pass Path"),
        (lambda: Detector("majority").fit("sample").predict("x" * 50_001), "over the limit"),
        (lambda: Detector("majority").fit("sample").save("unused"), "only a baseline"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
