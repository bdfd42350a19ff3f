"""`RumorClassifier` in scikit-learn's own tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import TINY_TWEETS
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from rumor_keras import Detector, InputError, RumorClassifier


@pytest.fixture(scope="module")
def posts(english):
    return english.sources.post_texts(), np.array(["real", "fake"])[english.labels]


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimators_unfitted",
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_input(check):
    """`check_estimator` itself skips an estimator of text."""
    getattr(estimator_checks, check)("RumorClassifier", RumorClassifier())


@pytest.mark.parametrize("names", [("real", "fake"), (0, 1), (1, 0), (False, True), (7, -1)])
def test_any_two_labels_come_back_as_they_were_given(names, posts, english):
    texts, labels = posts[0], np.array(names)[english.labels]
    classifier = RumorClassifier("logistic-regression").fit(texts[:200], labels[:200])
    assert is_classifier(classifier) and classifier.classes_.tolist() == sorted(names)
    rumor = classifier.predict_proba(texts[200:])[:, sorted(names).index(names[1])]
    expected = Detector("logistic-regression").fit(texts[:200], english.labels[:200])
    np.testing.assert_allclose(rumor, expected.predict(texts[200:]), atol=1e-3)
    assert classifier.predict(texts[200:]).tolist() == [names[int(p > 0.5)] for p in rumor]
    assert classifier.score(texts[200:], labels[200:]) > 0.6


def test_the_detectors_rumor_is_the_label_that_means_so(posts, english):
    detector = RumorClassifier("svm").fit(*posts).detector_
    assert detector.evaluate(english)["accuracy"] > 0.9


def test_any_number_of_labels_come_back_as_they_were_given(posts, english):
    codes = np.unique(english.topics, return_inverse=True)[1] * 3  # 12 sorts before 3 as a text
    classifier = RumorClassifier().fit(posts[0][:200], codes[:200])
    assert classifier.predict_proba(posts[0][200:]).shape == (40, 5)
    assert classifier.score(posts[0][200:], codes[200:]) > 0.9


def test_a_grid_search_over_a_pipeline_runs_in_two_processes(posts):
    table = pd.DataFrame({"user": "x", "post": posts[0]})
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["post"])), RumorClassifier())
    grid = {"rumorclassifier__settings__shapes": np.array([True, False])}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=2, n_jobs=2, error_score="raise")
    scores = search.fit(table, posts[1]).cv_results_["mean_test_score"]
    assert scores.min() > 0.65 and scores[0] != scores[1]
    assert set(search.predict(table)) == {"fake", "real"}


def test_threads_are_lists_of_texts(chinese):
    threads = [chinese.take([n]).post_texts() for n in range(len(chinese))]
    classifier = RumorClassifier("tfidf-svm")
    whole = cross_val_score(classifier, threads, chinese.labels, cv=2).mean()
    alone = cross_val_score(classifier, [t[0] for t in threads], chinese.labels, cv=2).mean()
    assert whole > alone > 0.6


@pytest.mark.parametrize(
    ("model", "settings"), [("svm", None), ("auto", None), ("rdnn", TINY_TWEETS)]
)
def test_a_fitted_classifier_is_pickled_and_a_clone_starts_afresh(model, settings, posts):
    classifier = RumorClassifier(model, settings=settings, epochs=1)
    before = classifier.get_params()
    scores = classifier.fit(*posts).predict_proba(posts[0])
    assert classifier.get_params() == before and not hasattr(clone(classifier), "classes_")
    copy = pickle.loads(pickle.dumps(classifier))
    np.testing.assert_allclose(copy.predict_proba(pd.Series(posts[0])), scores, atol=1e-6)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (["a", "b", "c"], [0, 0, 0], "1 class"),
        (["a", "b"], [0, 1, 1], "2 posts but 3 labels"),
        (np.array([["a", "b"], ["c", "d"]]), [0, 1], "its one column"),
        ("a post", [0, 1], "list of posts"),
    ],
)
def test_misuse_is_named(X, y, message):
    with pytest.raises(InputError, match=message):
        RumorClassifier().fit(X, y)
