"""Our own models: the blend, honest probabilities, and the encoder within a model."""

import json
import shutil
import unicodedata
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from conftest import python, threads
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from scipy.special import expit
from sklearn.linear_model import Ridge
from tiny_encoder import write_encoder

from rumor_keras import Corpus, Detector, InputError
from rumor_keras.datasets.sample import make_sample
from rumor_keras.encoder import choice as encoder_choice
from rumor_keras.encoder.choice import default_encoder
from rumor_keras.encoder.encoding import Encoder
from rumor_keras.encoder.files import CHINESE, ENGLISH, MULTILINGUAL
from rumor_keras.ensemble.blend import HeldOut, fit_blend
from rumor_keras.ensemble.encoder_path import EncoderTrainer
from rumor_keras.ensemble.folds import random_folds, story_folds
from rumor_keras.ensemble.linear_path import LinearTrainer
from rumor_keras.evaluation.metrics import calibration_error
from rumor_keras.text.languages import Languages
from rumor_keras.utils.backend import tf

FOREIGN = [
    "Der Stadtrat hat heute über die Schließung der Brücke beraten.",
    "Belediye meclisi bugün köprünün kapatılmasını görüştü.",
    "اجتمع المجلس اليوم",
    "今天下午市政府召开了例行会议",
    "😂😂😂",
    "",
]


@pytest.fixture(scope="module")
def posts():
    return make_sample("en", events=600).sources


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    """Posts whose label only the encoder can see, and that encoder.

    Each post ends in a sign that no other post has. The encoder knows them as two kinds.
    """
    marks = [chr(0x2200 + number) for number in range(160)]
    folder = write_encoder(tmp_path_factory.mktemp("encoder"), words=marks)
    tensors = load_file(folder / "model.safetensors")
    table = tensors["bert.embeddings.word_embeddings.weight"]
    table[-160:] = np.tile(table[-2:], (80, 1))
    save_file(tensors, folder / "model.safetensors")
    rng, words = np.random.default_rng(0), ["the", "road", "is", "shut", "now", "say", "news"]
    texts = [f"{' '.join(rng.choice(words, 3))} {mark}" for mark in marks]
    return Corpus.from_texts(texts, np.arange(160) % 2), folder


@pytest.fixture(scope="module")
def with_encoder(kinds):
    corpus, folder = kinds
    return Detector(encoder=str(folder)).fit(corpus.take(np.arange(120)))


def test_the_encoder_finds_what_the_ngrams_cannot_and_they_are_dropped(kinds, with_encoder):
    corpus, _ = kinds
    assert with_encoder.fitted.learner.paths == ["encoder"]
    assert with_encoder.evaluate(corpus.take(np.arange(120, 160)))["accuracy"] > 0.8
    assert Detector(encoder="none").fit(corpus).fitted.learner.paths == []


def test_an_encoder_that_earns_no_weight_is_neither_kept_nor_run(posts, tmp_path):
    weights = write_encoder(tmp_path / "encoder") / "model.safetensors"
    save_file({name: tensor * 0 for name, tensor in load_file(weights).items()}, weights)
    detector = Detector(encoder=str(weights.parent)).fit(posts)
    detector.save(tmp_path / "model")
    shutil.rmtree(tmp_path / "encoder")
    loaded = Detector.load(tmp_path / "model")
    assert loaded.fitted.learner.paths == ["n-grams"]
    np.testing.assert_array_equal(loaded.predict(posts), detector.predict(posts))


@pytest.mark.parametrize("paths", ["linear", "both"])
def test_with_an_encoder_saving_export_and_explain_agree_with_predict(kinds, tmp_path, paths):
    corpus, folder = kinds
    detector = Detector(encoder=str(folder), paths=paths, epochs=1).fit(corpus)
    texts = [*corpus.post_texts()[:4], *FOREIGN]
    detector.save(tmp_path / "model")
    loaded, scores = Detector.load(tmp_path / "model"), detector.predict(texts)
    np.testing.assert_allclose(loaded.predict(texts), scores, atol=1e-6)
    for ours, stored in zip(
        *(d.fitted.learner.out_of_fold for d in (detector, loaded)), strict=True
    ):
        np.testing.assert_array_equal(ours, stored)
    loaded.export(tmp_path / "exported")
    served = tf.saved_model.load(str(tmp_path / "exported"))
    np.testing.assert_allclose(served.serve(loaded.inputs(texts))["probability"], scores, atol=1e-4)
    (why,) = loaded.explain(texts[1])
    assert why.probability == pytest.approx(scores[1], abs=1e-5) and why.words


def test_a_saved_model_never_scores_with_another_encoder(kinds, tmp_path):
    corpus, folder = kinds
    own, post = shutil.copytree(folder, tmp_path / "encoder"), corpus.post_texts()[0]
    detector = Detector(encoder=str(own)).fit(corpus)
    detector.save(tmp_path / "model")
    right = detector.predict(post)
    write_encoder(own, seed=1)
    with pytest.raises(InputError, match="checksum differs"):
        Detector.load(tmp_path / "model").predict(post)
    shutil.rmtree(own)
    with pytest.raises(InputError, match="no such folder"):
        Detector.load(tmp_path / "model").predict(post)
    manifest = json.loads((tmp_path / "model/detector.json").read_bytes())
    manifest["config"]["encoder"] = str(folder)  # the same files, in another place
    (tmp_path / "model/detector.json").write_text(json.dumps(manifest))
    np.testing.assert_allclose(Detector.load(tmp_path / "model").predict(post), right)


def test_posts_that_cannot_be_judged_are_not_encoded(with_encoder, monkeypatch):
    asked, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda s, t, r: asked.extend(t) or encode(s, t, r))
    with_encoder.predict(["the road", "the road", "اجتمع المجلس"])
    assert asked == ["the road"]


def test_only_auto_falls_back_and_it_says_so(posts, kinds, capsys, monkeypatch):
    assert Detector().fit(posts).fitted.learner.config.encoder == "none"
    assert capsys.readouterr().err.startswith("Using the n-grams alone: the encoder ")
    with pytest.raises(InputError, match="lab/absent is not on this machine"):
        Detector(encoder="lab/absent").fit(posts)
    monkeypatch.setattr(encoder_choice, "MULTILINGUAL", str(kinds[1]))
    assert encoder_choice.choose_encoder("auto", make_sample("zh")) == str(kinds[1])
    assert "bert-base-chinese is not on this machine" in capsys.readouterr().err


def test_the_default_encoder_follows_the_language():
    english = ["The bridge is closed, and the police are there", "Schools open on Monday"]
    dutch = ["De brug is dicht in de stad", "Scholen zijn open of dicht"]
    chinese, japanese = ["大桥已经关闭 via Reuters"], ["市議会は本日開かれました"]
    texts = (english, chinese, dutch, japanese, english + FOREIGN[:2], [""])
    chosen = [default_encoder(Corpus.from_texts(each)) for each in texts]
    assert chosen == [ENGLISH, CHINESE, *[MULTILINGUAL] * 4]


def test_the_ngrams_alone_train_save_and_predict_without_tensorflow(tmp_path):
    script = """
import sys
from rumor_keras import Detector
for data in ("sample-en", "sample-zh"):
    Detector(encoder="none").fit(data).save(data + "-model")
    Detector.load(data + "-model").explain("Share this")
print("tensorflow" in sys.modules or "keras" in sys.modules)
"""
    assert python("-c", script, cwd=tmp_path).stdout.strip() == "False"


@pytest.mark.parametrize("paths", ["linear", "deep"])
@pytest.mark.parametrize("every", [1, 12])
def test_another_language_or_an_empty_post_gets_the_share_of_rumors(posts, paths, every):
    train = posts.take(np.flatnonzero((posts.labels == 0) | (np.arange(600) // 2 % every == 0)))
    detector = Detector(paths=paths, epochs=1).fit(train)
    scores = detector.scores([*FOREIGN, *posts.post_texts()[:50]])
    assert scores.unlike_training.tolist() == [True] * len(FOREIGN) + [False] * 50
    np.testing.assert_allclose(scores.probabilities[: len(FOREIGN)], train.labels.mean())
    assert detector.evaluate(Corpus.from_texts(FOREIGN, [0, 1] * 3))["unlike_training"] == 6


def test_no_break_spaces_and_loose_accents_leave_a_score_as_it_is(posts, with_encoder):
    texts = [text.replace("e", "é") for text in posts.post_texts()]
    for detector, plain in (
        (Detector().fit(Corpus.from_texts(texts, posts.labels)), texts[:20]),
        (with_encoder, ["the road is shut now é"]),
    ):
        odd = [unicodedata.normalize("NFD", text).replace(" ", "\xa0") for text in plain]
        assert not detector.scores(odd).unlike_training.any()
        np.testing.assert_allclose(detector.predict(odd), detector.predict(plain), atol=1e-6)


def test_a_papers_network_counts_such_posts_too(trained, tmp_path):
    trained("cnn").save(tmp_path / "model")
    assert Detector.load(tmp_path / "model").scores(FOREIGN).unlike_training.all()


def test_a_thread_with_an_empty_source_is_judged_by_its_replies(trained):
    bare, answered = [("", 0, 1)], [("", 0, 1), ("已经辟谣了，别再传了", 5, 1)]
    scores = trained("drnn-plus").scores(threads(bare, answered))
    assert scores.unlike_training.tolist() == [True, False]


def test_every_language_of_a_mixed_corpus_is_known(posts, chinese):
    texts = [*posts.post_texts(), *chinese.sources.post_texts()[:30], *[FOREIGN[0]] * 60]
    known = Languages.fit(pa.array(texts)).knows(pa.array([*FOREIGN[:4], "市議会は開かれました"]))
    assert known.tolist() == [True, False, False, True, False]


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("seed", range(4))
def test_labels_that_are_noise_give_the_share_of_rumors(posts, seed, copies):
    labels = np.random.default_rng(seed).random(200) < 0.4
    train = Corpus.from_texts(posts.post_texts()[:200] * copies, np.tile(labels, copies))
    detector = Detector(seed=seed).fit(train)
    assert detector.fitted.learner.paths == []
    np.testing.assert_allclose(detector.predict(posts), labels.mean(), atol=1e-6)


def test_out_of_fold_probabilities_are_like_those_of_new_posts():
    corpus = make_sample("en", events=3000).sources
    train, test = corpus.take(np.arange(1500)), corpus.take(np.arange(1500, 3000))
    detector = Detector().fit(train)
    labels, probabilities = detector.fitted.learner.out_of_fold
    np.testing.assert_array_equal(labels, train.labels)
    accuracy = np.mean((probabilities > 0.5) == labels)
    assert accuracy == pytest.approx(detector.evaluate(test)["accuracy"], abs=0.03)
    assert calibration_error(labels, probabilities) < 0.04


def test_the_blend_leans_on_the_head_that_carries_over():
    rng = np.random.default_rng(0)
    events, labels = np.arange(4000), rng.integers(2, size=4000)

    def held_out(familiarity, sharp_is_right):
        signal = (2 * labels[:, None] - 1) * [0.5 * sharp_is_right, 0.2]
        margins = {"path": signal + rng.normal(0, 0.5, (4000, 2))}
        useless = {"noise": rng.normal(0, 0.5, (4000, 2)), "echo": margins["path"]}
        return HeldOut(events, margins | useless, np.full(4000, familiarity))

    blend = fit_blend(labels, events, held_out(0.6, True), held_out(0.0, False), True)
    assert list(blend.weights) == ["path"]
    # The log-odds of a margin with mean ±m and variance v are 2m / v times that margin.
    np.testing.assert_allclose(blend.weights["path"], [[4, 0], [1.6, 1.6]], atol=0.3)
    assert calibration_error(labels, expit(blend.log_odds(held_out(0.0, False)))) < 0.04


@given(st.lists(st.integers(0, 8), min_size=4, max_size=40), st.integers(0, 9))
def test_random_folds_test_each_event_once_and_always_leave_both_classes(groups, seed):
    labels = np.arange(len(groups)) % 2
    folds = random_folds(labels, np.array(groups), seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(groups)))
    assert all(set(labels[fold.train]) == {0, 1} for fold in folds)


@pytest.mark.parametrize("named", [True, False])
def test_folds_keep_near_copies_and_stories_together(named):
    from rumor_keras.text.channels import Channel

    rng, stories, groups = np.random.default_rng(0), np.arange(300) // 100, np.arange(300) // 2
    texts = [" ".join(f"{'xyz'[s]}{w}" for w in rng.choice(list("abcdef"), 5)) for s in stories]
    corpus = Corpus.from_texts(texts, np.arange(300) // 2 % 2)
    corpus = replace(corpus, topics=stories.astype(str).astype(object)) if named else corpus
    words = Channel("source", "words").counts(corpus, "en").matrix
    by_story, at_random = (
        story_folds(corpus, groups, words, 0),
        random_folds(corpus.labels, groups, 0),
    )
    assert sorted(tuple(set(stories[fold.test])) for fold in by_story) == [(0,), (1,), (2,)]
    assert not any(set(groups[fold.train]) & set(groups[fold.test]) for fold in at_random)


def test_a_fold_of_the_ngrams_is_what_training_on_its_events_alone_gives(posts):
    channels = Detector().fit(posts).fitted.learner.channels()

    def trainer(corpus):
        return LinearTrainer(channels, {corpus: 1.0}, "en", emphasis=True, caution=True, seed=0)

    train, test = np.arange(150), np.arange(150, 600)
    margins, familiarity = trainer(posts).predict(train, test)
    features, weights, _ = trainer(posts.take(train)).fit(train)
    alone = features.blocks(posts.take(test))
    np.testing.assert_allclose(margins, alone.rows() @ weights, atol=1e-4)
    np.testing.assert_allclose(familiarity, alone.familiarity, atol=1e-6)


def test_the_encoders_heads_are_scikit_learns_ridge_regressions():
    from sklearn.utils.class_weight import compute_sample_weight

    rng = np.random.default_rng(0)
    labels = (rng.random(90) < 0.3).astype(int)
    vectors = (rng.normal(size=(90, 8)) + labels[:, None]).astype(np.float32)
    trainer, events = EncoderTrainer(vectors, labels, caution=True, seed=0), np.arange(90)
    head = trainer.finish(np.eye(2))
    directions, weights = head.directions(vectors), compute_sample_weight("balanced", labels)
    linear = Ridge(10).fit(directions, 2 * labels - 1, weights).predict(directions)
    np.testing.assert_allclose(head.margins(vectors)[:, 1], linear, atol=1e-4)
    np.testing.assert_allclose(head.margins(vectors), trainer.predict(events, events), atol=1e-4)


def test_settings_of_the_deep_path_are_not_ignored_in_silence(posts, capsys):
    detector = Detector(encoder="none", epochs=3, learning_rate=0.1).fit(posts)
    assert "Only the deep path uses epochs, learning_rate" in capsys.readouterr().err
    assert detector.history["loss"] == []
    with pytest.raises(InputError, match="callbacks need a network"):
        Detector().fit(posts, callbacks=[object()])
