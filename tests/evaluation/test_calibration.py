"""Calibration, and the threshold that rests on it."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import f1_score

from rumor_keras.evaluation.calibration import fit_calibration
from rumor_keras.evaluation.thresholds import best_threshold


def test_it_finds_known_weights_and_ignores_a_classifier_that_points_the_wrong_way():
    rng = np.random.default_rng(0)
    margins = rng.normal(size=(3, 20_000, 1))
    labels = rng.random(20_000) < expit(np.tensordot([2, 0.5, 0], margins, 1)[:, 0] - 1.5)
    found = fit_calibration(margins, labels.astype(int))
    np.testing.assert_allclose([*found.weights, *found.offsets], [2, 0.5, 0, -1.5], atol=0.07)
    backwards = fit_calibration(-margins[:1], labels.astype(int))
    assert 0 < backwards.weights[0] < 0.02 and backwards.gain < 0 < 3000 < found.gain


def test_it_finds_known_offsets_of_several_classes():
    rng = np.random.default_rng(0)
    margins = rng.normal(size=(1, 20_000, 3))
    labels = rng.multinomial(1, softmax(3 * margins[0] + [1, 0, -1], axis=1)).argmax(axis=1)
    found = fit_calibration(margins, labels)
    np.testing.assert_allclose([*found.weights, *np.diff(found.offsets)], [3, -1, -1], atol=0.1)


@pytest.mark.parametrize(("slope", "shift"), [(1, 0), (0.3, 1)])
def test_the_threshold_is_as_good_as_any_even_for_uncalibrated_scores(slope, shift):
    rng = np.random.default_rng(0)
    truth = rng.normal(-3.5, 1.5, 20_000)
    labels, log_odds = (rng.random(20_000) < expit(truth)).astype(int), slope * truth + shift

    def macro_f1(threshold):
        return f1_score(labels, expit(log_odds) > threshold, average="macro")

    best = max(map(macro_f1, np.linspace(0.05, 0.95, 46)))
    assert macro_f1(best_threshold(labels, log_odds)) > best - 0.005 > macro_f1(0.5)


def test_with_few_events_the_threshold_flags_nearly_what_a_half_does():
    labels, log_odds = (np.arange(40) % 20 == 19).astype(int), np.linspace(-5, -2, 40)
    few, many = (best_threshold(np.tile(labels, n), np.tile(log_odds, n)) for n in (1, 100))
    assert 0 < np.sum(expit(log_odds) > few) < np.sum(expit(log_odds) > many) / 2
    assert best_threshold(labels, np.zeros(40)) == 0.5
