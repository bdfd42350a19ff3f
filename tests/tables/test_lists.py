"""Python's lists and DataFrames are not files: every item and row gives its own result."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumor_keras import InputError, load_corpus
from rumor_keras.datasets.loading import load_posts

TEXTS = st.sampled_from(["", "text", "label", "a", "None", "http://a.example/b.xlsx", None])


@given(st.lists(TEXTS), st.sampled_from([list, tuple, iter, pd.Series, np.array]))
def test_each_item_is_one_event(texts, kind):
    assert load_posts(kind(texts)).post_texts() == [text or "" for text in texts]


@given(st.lists(st.tuples(TEXTS, st.sampled_from([None, 1, 2]), st.sampled_from([None, 1, 2]))))
def test_each_row_is_one_event_without_threads(rows):
    frame = pd.DataFrame(rows, columns=["text", "conversation_id", "parent_id"]).assign(id=1)
    corpus = load_posts(frame, threads=False)
    assert len(corpus) == len(rows) and corpus.post_texts() == [row[0] or "" for row in rows]


def test_a_frame_gives_its_threads_and_keeps_a_blank_row():
    frame = pd.DataFrame({"conversation_id": [7, None, 7, 9], "text": ["a", None, "b", "c"]})
    corpus = load_posts(frame)
    assert (corpus.ids.tolist(), corpus.post_texts()) == (["7", "2", "9"], ["a", "b", "", "c"])


def test_threads_and_single_posts_mix_in_a_list():
    corpus = load_posts([["z", "y", "x"], "alone", np.array(["b", "a"])], threads=False)
    assert corpus.offsets.tolist() == [0, 3, 4, 6]
    assert corpus.post_texts() == ["z", "y", "x", "alone", "b", "a"]


@pytest.mark.parametrize("labels", [[True, False], np.array([True, False]), ["Fake", "real"]])
def test_true_means_rumor(labels):
    assert load_posts(["a", "b"], labels).labels.tolist() == [1, 0]
    assert load_corpus(pd.DataFrame({"text": "a", "label": labels})).labels.tolist() == [1, 0]


def test_a_link_to_a_file_is_a_post_but_a_files_name_is_not():
    assert len(load_posts("https://a.example/list.xlsx")) == len(load_posts(["posts.csv"])) == 1
    with pytest.raises(InputError, match=r"Path\('posts.csv'\)"):
        load_posts("posts.csv")


def test_a_long_post_is_refused_only_with_a_label(tmp_path):
    long = "x" * 50_001
    Path(tmp_path, "a.txt").write_text(long)
    for posts in ([long], pd.DataFrame({"text": [long]}), tmp_path / "a.txt"):
        assert load_posts(posts).post_texts() == [long]
    with pytest.raises(InputError, match=r"posts\[1\] is over the limit"):
        load_posts(["a", long], [0, 1])


@pytest.mark.parametrize(
    ("posts", "labels", "advice"),
    [
        (["a", "b"], ["x", "y"], "pass multiclass=True"),
        (["a", "b"], [0.9, 0], "'0.9'"),
        (["a", "b"], [1, None], r"labels\[1\] is blank"),
        (["a", "b"], [1], "2 posts but 1 labels"),
        ([{"text": "a"}], None, "holds a dict"),
        ([[]], None, "thread is empty"),
        (pd.DataFrame({"words": ["a"]}), None, r"TableOptions\(text=\.\.\.\)"),
    ],
)
def test_advice_is_in_python(posts, labels, advice):
    with pytest.raises(InputError, match=advice) as failure:
        load_posts(posts, labels)
    assert "--" not in str(failure.value)


def test_a_labelled_frame_loses_no_row():
    frame = pd.DataFrame({"text": ["a", None], "label": [1, None]})
    with pytest.raises(InputError, match=r"row 2 has no label.*ignore_labels=\['blank'\]"):
        load_corpus(frame)
