from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from rumor_keras import InputError
from rumor_keras.evaluation.predictions import Predictions


def two_classes():
    unknown = np.array(["", "empty", ""], object)
    log_odds = special.logit([0.2, 0.6, 0.4])
    return Predictions(
        np.array([*"xyz"]), ("no", "yes"), np.array([0, 1, 1]), log_odds, 0.3, unknown
    )


def test_an_unknown_event_has_no_class_name_but_is_scored():
    assert two_classes().names.tolist() == ["no", "unknown", "yes"]
    scores = two_classes().summary()
    assert (scores["accuracy"], scores["events"], scores["unlike_training"]) == (1, 3, 1)


def test_joined_parts_keep_their_order_and_thresholds():
    whole = two_classes()
    joined = Predictions.concatenate([whole.take([2]), whole.take([0, 1])])
    assert joined.ids.tolist() == [*"zxy"] and joined.names.tolist() == ["yes", "no", "unknown"]
    mixed = Predictions.concatenate([whole, replace(whole, threshold=0.5)])
    assert mixed.take([2, 5]).names.tolist() == ["yes", "no"]


def test_each_story_counts_alike_at_its_own_threshold():
    stories = [two_classes(), replace(two_classes(), threshold=0.5).take([1, 2])]
    found = Predictions.concatenate(stories).over_stories(np.array([*"aaabb"]))
    assert str(found) == "mean over stories 0.750 [0.000, 1.000], from 0.500 to 1.000"


def test_more_classes_get_a_softmax_and_no_scores_without_labels():
    odds = np.array([[1, 1, 2], [6, 1, 1]])
    found = Predictions(np.array([*"xy"]), tuple("abc"), np.array([2, -1]), np.log(odds))
    np.testing.assert_allclose(found.probabilities, odds / [[4], [8]])
    assert found.names.tolist() == ["c", "a"] and found.take([0]).summary()["accuracy"] == 1
    with pytest.raises(InputError, match="labels"):
        found.summary()
