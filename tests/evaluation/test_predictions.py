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


def test_parts_join_only_at_one_threshold():
    whole = two_classes()
    joined = Predictions.concatenate([whole.take([2]), whole.take([0, 1])])
    assert joined.ids.tolist() == [*"zxy"] and joined.names.tolist() == ["yes", "no", "unknown"]
    with pytest.raises(ValueError, match="threshold"):
        Predictions.concatenate([whole, replace(whole, threshold=0.5)])


def test_more_classes_get_a_softmax_and_no_scores_without_labels():
    odds = np.array([[1, 1, 2], [6, 1, 1]])
    found = Predictions(np.array([*"xy"]), tuple("abc"), np.array([2, -1]), np.log(odds))
    np.testing.assert_allclose(found.probabilities, odds / [[4], [8]])
    assert found.names.tolist() == ["c", "a"] and found.take([0]).summary()["accuracy"] == 1
    with pytest.raises(InputError, match="labels"):
        found.summary()
