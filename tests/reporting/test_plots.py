"""Plots, attention, thresholds and DataFrames: what a user does with a model's scores."""

import matplotlib
import numpy as np
import pytest
from conftest import posts_of, threads
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure

import rumor_keras
from rumor_keras import InputError, attention_weights, find_threshold, load_corpus
from rumor_keras.evaluation.metrics import summarize
from rumor_keras.networks.attention import Attention
from rumor_keras.reporting import plots
from rumor_keras.utils.backend import keras

LABELS, SCORES = np.array([0, 0, 0, 1, 1]), np.array([0.1, 0.6, 0.3, 0.4, 0.9])


def test_the_summary_has_the_majority_class_the_auc_and_any_threshold():
    scores = summarize(LABELS, SCORES, threshold=0.35)
    assert (scores["majority_accuracy"], scores["auc"]) == pytest.approx((0.6, 5 / 6))
    assert (scores["recall"], summarize(LABELS, SCORES)["recall"]) == (1, 0.5)
    assert summarize(LABELS[:3], SCORES[:3])["auc"] is None


@pytest.mark.parametrize("scores", [SCORES, SCORES[:, None], np.column_stack([1 - SCORES, SCORES])])
def test_plots_take_a_detectors_scores_and_either_kind_of_keras_output(scores):
    def drawn(plot):
        return plot(LABELS.tolist(), scores, figure=Figure()).axes[0]

    assert [t.get_text() for t in drawn(plots.plot_confusion_matrix).texts] == ["1", "1", "1", "2"]
    assert "AUC 0.833" in drawn(plots.plot_roc).lines[0].get_label()
    assert "precision 0.833" in drawn(plots.plot_precision_recall).lines[0].get_label()
    assert drawn(plots.plot_reliability).lines[-1].get_ydata().tolist() == [0, 0, 1, 0, 1]


def test_plots_of_three_classes_show_each_one_that_occurs():
    scores = np.array([[0.6, 0.3, 0.1], [0.5, 0.1, 0.4], [0.1, 0.2, 0.7], [0.2, 0.5, 0.3]])

    def drawn(plot):
        return plot([0, 2, 2, 0], scores, figure=Figure(), classes=["_a", "b", "c"]).axes[0]

    assert "".join(t.get_text() for t in drawn(plots.plot_confusion_matrix).texts) == "110000101"
    legend = [text.get_text() for text in drawn(plots.plot_roc).get_legend().get_texts()]
    assert legend == ["_a (AUC 0.750)", "c (AUC 1.000)", "Chance"]
    assert len(drawn(plots.plot_precision_recall).lines) == 2
    assert drawn(plots.plot_reliability).lines[-1].get_ydata().tolist() == [0, 1, 1]


def test_a_plot_is_pyplots_and_leaves_the_users_style_alone():
    history = keras.callbacks.History()
    history.history = {"accuracy": [0.5, 0.9], "loss": [0.7, 0.2], "val_loss": [0.6, 0.4]}
    with matplotlib.rc_context({"axes.grid": False}):
        figure = rumor_keras.plot_history(history)
        assert figure is pyplot.gcf() and not matplotlib.rcParams["axes.grid"]
    lines = [[list(line.get_ydata()) for line in axes.lines] for axes in figure.axes]
    assert lines == [[[0.7, 0.2], [0.6, 0.4]], [[0.5, 0.9]]]
    pyplot.close("all")


@pytest.mark.filterwarnings("error")
def test_words_in_a_heat_map_stay_text(tmp_path):
    words = [r"$\frac$", "谣言", "😱", "a\x1b[2J", "x" * 500, *["more"] * 30]
    figure = plots.plot_attention(Attention(words, {"conv": [1 / 35] * 35}), Figure())
    figure.savefig(tmp_path / "attention.png")
    shown = [label.get_text() for axes in figure.axes for label in axes.get_xticklabels()]
    assert len(shown) == 35 and shown[0] == words[0] and shown[3] == "a [2J"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plots.plot_roc([1, 1], [0.2, 0.3]), "both rumors and non-rumors"),
        (lambda: plots.plot_roc(["fake", "real"], [0.2, 0.3]), "labels must be 1"),
        (lambda: plots.plot_confusion_matrix([0, 1], [0.2]), "2 labels need as many"),
        (lambda: plots.plot_reliability([0, 1], [-3, 2]), "probabilities"),
        (lambda: plots.plot_roc(LABELS, SCORES, classes="abc"), "of 2 classes, but 3"),
        (lambda: plots.plot_roc([0, 3], np.eye(3)[:2]), "labels must be 0 to 2"),
        (lambda: plots.plot_history({}), "no epochs"),
        (lambda: find_threshold(LABELS, SCORES), "either a precision or a recall"),
        (lambda: find_threshold(LABELS, SCORES, recall=95), "at most 1"),
        (lambda: find_threshold(LABELS, SCORES, precision=0.9), "out of reach"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_attention_gives_the_weights_that_the_network_uses(trained, english):
    detector = trained("rdnn")
    network, posts = detector.network, [*english.sources.post_texts()[:6], "the"]
    found = attention_weights(network, detector.preprocessor, posts)
    assert found[-1].words == found[-1].weights["conv_attention"] == []
    for name, before in (("conv_attention", "conv"), ("bilstm_attention", "bilstm")):
        ends = keras.Model(network.input, [network.get_layer(n).output for n in (before, name)])
        for post, attention in zip(posts[:6], found, strict=False):
            assert attention.words == detector.preprocessor.steps(post)["words"]
            plain, weighted = (np.abs(x[0]).sum(axis=1) for x in ends(detector.preprocessor(post)))
            np.testing.assert_allclose(attention.weights[name], weighted / plain / len(plain), 1e-4)
    with pytest.raises(InputError, match="no SequenceAttention"):
        attention_weights(trained("cnn").network, detector.preprocessor, posts)


@pytest.mark.parametrize("goal", ["precision", "recall"])
def test_a_threshold_from_few_scores_keeps_its_promise_on_new_events(goal):
    rng = np.random.default_rng(0)

    def events(count):
        scores = rng.beta(0.3, 0.3, count)
        return (rng.random(count) < scores).astype(int), scores

    labels, scores = events(200_000)
    reached = []
    for _ in range(100):
        cut = find_threshold(*events(400), **{goal: 0.9})
        found = labels[scores > cut.value]
        reached.append(found.mean() if goal == "precision" else found.sum() / labels.sum())
    assert np.mean(np.array(reached) >= 0.9) >= 0.85 and np.mean(reached) < 0.94


@given(st.lists(st.sampled_from([0.0, 0.2, 0.5, 1.0]), min_size=30, max_size=30))
def test_a_threshold_gives_what_it_says_whatever_the_ties(scores):
    labels, scores = np.arange(30) % 5 > 0, np.array(scores)
    cut = find_threshold(labels, scores, recall=0.5)
    flagged = labels[scores > cut.value]
    assert (cut.precision, cut.recall) == pytest.approx((flagged.mean(), flagged.sum() / 24))


def test_a_corpus_goes_through_a_dataframe_unchanged(english):
    again = load_corpus(english.to_dataframe())
    assert all(posts_of(again, n) == posts_of(english, n) for n in range(len(english)))
    for column in ("ids", "labels", "topics"):
        assert getattr(again, column).tolist() == getattr(english, column).tolist()
    corpus = threads([("source", 1e9, 1), ("reply", 2e9, np.nan)], labels=[1])
    corpus.times[1] = 1e9 - 5
    assert load_corpus(corpus.to_dataframe()).post_texts() == ["source", "reply"]
