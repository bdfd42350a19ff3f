import numpy as np
import pytest
from conftest import posts_of, threads
from hypothesis import given
from hypothesis import strategies as st

from rumor_keras import Corpus, InputError
from rumor_keras.pipeline.batches import Examples
from rumor_keras.pipeline.filters import Interval, as_many_as, until, with_followers
from rumor_keras.pipeline.grouping import group_posts
from rumor_keras.utils.ragged import Ragged


@given(st.lists(st.lists(st.integers(1, 9), max_size=6), min_size=1, max_size=6), st.integers(1, 7))
def test_ragged_rows_behave_as_lists_do(rows, width):
    ragged = Ragged.from_lengths(np.array([v for r in rows for v in r], int), list(map(len, rows)))

    def lists(result):
        return [result[row].tolist() for row in range(len(result))]

    assert lists(ragged.take(np.array([len(rows) - 1, 0, 0]))) == [rows[-1], rows[0], rows[0]]
    assert lists(ragged.keep(ragged.values > 4)) == [[v for v in row if v > 4] for row in rows]
    assert ragged.padded(width).tolist() == [(row + [0] * width)[:width] for row in rows]


@given(st.integers(0, 150))
def test_replies_fall_into_32_groups_of_equal_count_in_time_order(replies):
    corpus = threads([(str(time), time, 1) for time in range(replies + 1)])
    steps = group_posts(corpus, 32)
    assert steps.lengths.tolist() == [1, *map(len, np.array_split(np.arange(replies), 32))]
    assert steps.values.tolist() == corpus.text_ids.tolist()


def test_filters_keep_the_source_and_treat_unknown_as_unknown():
    corpus = threads([("s", 0, 900), ("a", 3600, 0), ("b", 3601, 100), ("c", np.nan, np.nan)])
    assert with_followers(corpus, Interval(0, 100)).post_texts() == ["s", "a"]
    assert with_followers(corpus, Interval(5000)).post_texts() == ["s"]
    assert until(corpus, 1).post_texts() == ["s", "a"]
    with pytest.raises(InputError, match="no timed replies"):
        until(threads([("s", np.nan, 1), ("a", np.nan, 1)]), 4)
    assert len(until(Corpus.from_texts(["lone"]), 4)) == 1


def test_a_corpus_cut_down_to_its_sources_forgets_the_texts_of_replies(chinese):
    """Or the sources' n-grams would be counted on millions of replies."""
    for cut in (chinese.sources, until(chinese, 0).sources):
        assert cut.post_texts() == chinese.post_texts(chinese.source_posts)
        assert len(cut.texts) <= len(chinese) < len(chinese.texts)
    assert until(chinese, 1).texts is chinese.texts


def test_the_control_has_the_top_intervals_volume_but_not_its_followers(chinese):
    top, control = with_followers(chinese, Interval(500)), as_many_as(chinese, Interval(500), 0)
    assert control.posts.lengths.tolist() == top.posts.lengths.tolist()
    assert control.sources.post_texts() == chinese.sources.post_texts()
    assert np.mean(control.followers[~control.is_source] < 500) > 0.4


def test_posts_without_times_keep_their_order():
    posts = [("z", np.nan, 1), ("b", np.nan, 9), ("a", np.nan, 2)]
    assert [post[0] for post in posts_of(threads(posts))] == ["z", "b", "a"]


def test_batches_by_length_hold_every_event_once_with_little_padding():
    lengths = np.random.default_rng(0).integers(1, 60, 1000)
    batches = Examples(1000, dict, lengths).shuffled(32, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(1000))
    assert sum(lengths[batch].max() * len(batch) for batch in batches) < 1.1 * lengths.sum()
