import numpy as np
import pytest
from scipy import stats

from rumor_keras.evaluation.intervals import Answers, Resamples
from rumor_keras.evaluation.metrics import wilson_interval


def predictions(right, units=None):
    units = np.arange(len(right)) if units is None else units
    return Answers(units, np.ones(len(right), int), np.asarray(right, int))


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
