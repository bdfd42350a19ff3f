import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.metrics.agreement import AnnotationTask
from scipy import stats
from sklearn import metrics as reference

from rumor_keras import Corpus, InputError
from rumor_keras.evaluation.agreement import fleiss_kappa
from rumor_keras.evaluation.audit import audit
from rumor_keras.evaluation.intervals import Predictions, Resamples
from rumor_keras.evaluation.metrics import summarize, wilson_interval
from rumor_keras.evaluation.splits import make_folds
from rumor_keras.text.duplicates import near_duplicate_groups


def unrelated_texts(count, seed=0):
    letters = np.random.default_rng(seed).choice(
        list("abcdefghijklmnopqrstuvwxyz    "), (count, 90)
    )
    return ["".join(row) for row in letters]


@given(st.lists(st.tuples(st.integers(0, 1), st.floats(0, 1)), min_size=1, max_size=30))
def test_metrics_equal_scikit_learns(pairs):
    labels, probabilities = map(np.array, zip(*pairs, strict=True))
    scores, predicted = summarize(labels, probabilities), probabilities > 0.5
    binary = reference.precision_recall_fscore_support(
        labels, predicted, labels=[0, 1], zero_division=0
    )
    assert [scores[m] for m in ("precision", "recall", "f1")] == pytest.approx(
        [b[1] for b in binary[:3]]
    )
    assert scores["macro_f1"] == pytest.approx(binary[2].mean())
    assert scores["accuracy"] == pytest.approx(np.mean(labels == predicted))


def predictions(right, units=None):
    units = np.arange(len(right)) if units is None else units
    return Predictions(units, np.ones(len(right), int), np.asarray(right, float))


def test_intervals_have_the_textbook_width_and_differences_are_paired():
    right = np.arange(400) < 320
    first, second = Resamples([predictions(right)]), Resamples([predictions(np.arange(400) < 310)])
    assert first.estimate("accuracy")[:3] == pytest.approx((0.8, 0.76, 0.84), abs=0.006)
    assert wilson_interval(0.8, 400) == pytest.approx((0.758, 0.836), abs=0.001)
    assert first.minus(second, "accuracy")[:3] == pytest.approx((0.025, 0.01, 0.04), abs=0.005)
    with pytest.raises(ValueError, match="same test events"):
        first.minus(Resamples([predictions(right, np.arange(1, 401))]), "accuracy")


def test_repeating_the_same_events_narrows_nothing():
    right = np.arange(400) < 320
    once = Resamples([predictions(right)]).estimate("accuracy")
    assert Resamples([predictions(right)] * 5).estimate("accuracy")[:3] == pytest.approx(
        once[:3], abs=0.006
    )
    stories = Resamples([predictions(right, np.arange(400) // 16)]).estimate("accuracy")
    assert stories.high - stories.low > 3 * (once.high - once.low)


@pytest.mark.parametrize("same_events", [True, False])
@pytest.mark.parametrize("seed_spread", [0, 0.02, 0.05])
def test_a_three_seed_interval_covers_the_truth_95_times_in_100(seed_spread, same_events):
    """Each seed's accuracy is drawn around 0.7, and an event that is hard is so for all seeds."""
    rng, trials, covered, widths = np.random.default_rng(0), 300, 0, []
    for _ in range(trials):
        ease = rng.choice([-0.15, 0.15], 900)
        seeds = []
        for accuracy in rng.normal(0.7, seed_spread, 3):
            events = np.arange(300) if same_events else rng.choice(900, 300, replace=False)
            seeds.append(predictions(rng.random(300) < accuracy + ease[events], events))
        estimate = Resamples(seeds, draws=60).estimate("accuracy")
        covered += estimate.low <= 0.7 <= estimate.high
        widths.append(estimate.high - estimate.low)
    # 0.925 is two standard errors of this simulation below 0.95.
    assert covered / trials >= 0.925 and np.mean(widths) < 0.16 + 2.5 * seed_spread


def test_the_p_value_is_mcnemars_for_one_seed_and_students_where_seeds_disagree():
    def gain(*right_counts):
        events, rival = np.arange(400), (np.arange(400) >= 30) & (np.arange(400) < 200)
        ours = Resamples([predictions(events < count) for count in right_counts])
        return ours.minus(Resamples([predictions(rival)] * len(right_counts)), "accuracy")

    # 30 events that only we get right, and 16 that only the rival does.
    assert gain(184).p_value == pytest.approx(stats.chi2.sf(14**2 / 46, 1), abs=0.012)
    spread = gain(180, 280, 380)
    students = stats.ttest_1samp([10, 110, 210], 0).pvalue
    assert spread.p_value == pytest.approx(students, abs=0.012) and spread.low < 0
    assert str(gain(400)).endswith("p < 0.001") and gain(170).p_value == 1


def test_the_random_split_is_stratified_with_a_tenth_to_validate(chinese):
    (fold,) = make_folds(chinese, "random", seed=3)
    assert [np.bincount(chinese.labels[part]).tolist() for part in fold] == [
        [86, 86],
        [10, 10],
        [24, 24],
    ]
    assert sorted(np.concatenate(fold)) == list(range(240))
    assert fold.test.tolist() != make_folds(chinese, "random", seed=4)[0].test.tolist()


@pytest.mark.parametrize("split", ["random", "grouped", "time", "topic", "cross-validation"])
@given(seed=st.integers(0, 1000))
def test_threads_on_one_rumor_stay_on_one_side(chinese, split, seed):
    stories = np.random.default_rng(seed).integers(0, 150, 240).astype(str).astype(object)
    folds = make_folds(replace(chinese, stories=stories), split, seed)
    for fold in folds:
        assert not set(stories[fold.known]) & set(stories[fold.test])
        assert all(len(set(chinese.labels[part])) == 2 for part in fold)
    if len(folds) > 1:
        assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(240))


def test_time_tests_the_newest_of_each_class_and_topic_leaves_one_out(chinese):
    (fold,), times = make_folds(chinese, "time"), chinese.times[chinese.source_posts]
    for label in (0, 1):
        known, test = (times[p][chinese.labels[p] == label] for p in (fold.known, fold.test))
        assert known.max() < test.min()
    for fold in make_folds(chinese, "topic"):
        assert len(set(chinese.topics[fold.test]) - set(chinese.topics[fold.known])) == 1


def test_near_copies_are_found_and_the_grouped_split_keeps_them_together():
    originals = unrelated_texts(100)
    copies = [f"RT @ann: {text.upper()} wow!! https://t.co/x" for text in originals]
    corpus = Corpus.from_texts(originals + copies, np.arange(200) % 2)
    groups = near_duplicate_groups(corpus)
    assert groups[:100].tolist() == groups[100:].tolist() and len(set(groups)) == 100
    for split, together in (("grouped", True), ("random", False)):
        (fold,) = make_folds(corpus, split)
        assert set(groups[fold.known]).isdisjoint(groups[fold.test]) == together
    chinese = "今天下午市中心医院门口有人抢小孩，请各位家长一定看好自己的孩子，转发给身边的朋友"
    texts = [chinese, "【紧急】" + chinese, "今天下午市中心医院举行义诊活动", "😱", "🙂"]
    assert near_duplicate_groups(Corpus.from_texts(texts)).tolist() == [0, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("texts", "split", "message"),
    [
        (["a", "b"] * 4, "random", "too few events"),
        (["a", "b"] * 20, "grouped", "near-copies"),
        (["a", "b"] * 20, "time", "needs a time"),
        (["a", "b"] * 20, "topic", "needs a topic column"),
        (["a", "b"] * 20, "published", "comes with one"),
    ],
)
def test_an_impossible_split_is_named(texts, split, message):
    with pytest.raises(InputError, match=message):
        make_folds(Corpus.from_texts(texts, np.arange(len(texts)) % 2), split)


def test_the_audit_finds_planted_copies_conflicts_and_shortcuts():
    texts, labels = unrelated_texts(400), np.arange(400) % 2
    assert audit(Corpus.from_texts(texts, labels)).findings == []
    texts[10], texts[21] = texts[300] + " ok", texts[20]
    texts[100:200:2] = [text + " https://t.co/x" for text in texts[100:200:2]]
    corpus = Corpus.from_texts(texts, labels)
    followers = np.where((labels == 1) & (np.arange(400) < 60), np.nan, 5)
    found = audit(replace(corpus, times=labels * 500.0 + np.arange(400), followers=followers))
    assert found.near_duplicates.examples == [["11", "301"], ["21", "22"]]
    assert found.conflict_examples == [["21", "22"]]
    assert found.shortcuts == ["date", "url", "missing_followers"]


@given(seed=st.integers(0, 10_000))
def test_shuffled_labels_show_no_shortcut(english, seed):
    labels = np.random.default_rng(seed).permutation(english.labels)
    assert audit(replace(english, labels=labels)).shortcuts == []


@pytest.mark.parametrize(
    ("name", "shortcuts"),
    [
        ("ced", {"date", "missing_followers"}),
        ("covid-weibo", {"followers"}),
        ("constraint", {"url"}),
    ],
)
def test_the_real_shortcuts_are_found_until_labels_are_shuffled(real_corpus, name, shortcuts):
    corpus = real_corpus(name)
    assert set(audit(corpus).shortcuts) >= shortcuts
    shuffled = np.random.default_rng(0).permutation(corpus.labels)
    assert audit(replace(corpus, labels=shuffled)).shortcuts == []


# The worked example in Wikipedia's "Fleiss' kappa": 14 raters, 10 subjects, 5 categories.
WORKED_EXAMPLE = [
    *([0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1]),
    *([7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7]),
]


def test_fleiss_kappa_on_the_published_example_and_against_nltk():
    items = [np.repeat(list("abcde"), counts).tolist() for counts in WORKED_EXAMPLE]
    assert fleiss_kappa(items) == pytest.approx(0.210, abs=5e-4)
    task = AnnotationTask(
        [(r, i, label) for i, item in enumerate(items) for r, label in enumerate(item)]
    )
    assert fleiss_kappa(items) == pytest.approx(task.pi())
    assert fleiss_kappa([["a", "a"], ["a", "a"]]) is None


@pytest.mark.parametrize(
    "content",
    [
        "Labels of March\nid;tweet;Ann;Bo;Cy\n1;=one;DF;df;DR\n2;two;DR;PR;DF\n3;three;PR;PR;\n",
        "item,text,rater,label\n1,=one,Ann,DF\n1,=one,Bo,DF\n1,=one,Cy,DR\n2,two,Ann,DR\n"
        "2,two,Bo,PR\n2,two,Cy,DF\n3,three,Ann,PR\n3,three,Bo,PR\n",
    ],
)
def test_agreement_writes_majorities_and_shows_ties(cli, tmp_path, content):
    (tmp_path / "raters.csv").write_text(content)
    result = json.loads(
        cli("agreement", tmp_path / "raters.csv", "--out", tmp_path / "out.csv", "--json")
    )
    assert result["kappa"] == pytest.approx((4 / 9 - 29 / 81) / (1 - 29 / 81))
    assert (result["raters"], result["ties"]) == (["Ann", "Bo", "Cy"], ["2"])
    expected = "id,text,label,tie\n1,'=one,DF,\n2,two,,DF / DR / PR\n3,three,PR,\n"
    assert (tmp_path / "out.csv").read_text() == expected
    same = tmp_path / "raters.csv"
    assert "is the input file" in cli("agreement", same, "--out", same, fails=True)
