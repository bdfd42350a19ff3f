"""Reply trees, against plain Python."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumor_keras import Corpus, InputError, load_corpus
from rumor_keras.utils.cache import read_columns, write_columns

CLASSES = ("z", "non-rumor", "a")
# For each thread, each post's parent. Ids count from 0 in every thread, and 9 is missing.
FORESTS = st.lists(
    st.lists(st.sampled_from([None, 0, 1, 2, 3, 4, 9]), min_size=1, max_size=6),
    min_size=1,
    max_size=4,
)


def planted(forest, seed=0):
    posts = [(e, n, parent) for e, thread in enumerate(forest) for n, parent in enumerate(thread)]
    posts = [posts[place] for place in np.random.default_rng(seed).permutation(len(posts))]
    events, ids, parents = zip(*posts, strict=True)
    return Corpus.from_posts(
        "forest",
        [f"e{number}" for number in range(len(forest))],
        events=np.array(events),
        texts=[f"{event}/{post}" for event, post, _ in posts],
        times=np.array(ids) + 1e9,
        post_ids=list(ids),
        parent_ids=list(parents),
        user_ids=[f"u{post}" if post % 3 else None for post in ids],
        classes=CLASSES,
        labels=np.arange(len(forest)) % 3,
    )


def plain_parents(thread):
    def above(post):
        return thread[post] if post and thread[post] in range(len(thread)) else 0

    def in_cycle(post):
        ancestor = post
        return any((ancestor := above(ancestor)) == post for _ in thread)

    return [-1, *(0 if in_cycle(post) else above(post) for post in range(1, len(thread)))]


def everything(corpus):
    return corpus.classes, corpus.parents.tolist(), corpus.to_dataframe().to_csv()


@given(FORESTS, st.integers(0, 9))
def test_orphans_and_cycles_answer_the_source(forest, seed):
    expected = [parent for thread in forest for parent in plain_parents(thread)]
    assert planted(forest, seed).parents.tolist() == expected


@given(FORESTS, st.sets(st.integers(1, 5)))
def test_a_reply_whose_parent_is_filtered_out_goes_to_its_nearest_ancestor(forest, gone):
    expected = []
    for parents in map(plain_parents, forest):
        kept = [post for post in range(len(parents)) if post not in gone]
        for parent in (parents[post] for post in kept):
            while parent in gone:
                parent = parents[parent]
            expected.append(kept.index(parent) if parent >= 0 else -1)
    corpus = planted(forest)
    assert corpus.keep_replies(~np.isin(corpus.times - 1e9, [*gone])).parents.tolist() == expected


@given(FORESTS, st.lists(st.integers(0, 3)))
def test_taken_events_keep_their_trees_and_names(forest, events):
    events = [event % len(forest) for event in events]
    taken = planted(forest).take(events)
    assert taken.parents.tolist() == [p for event in events for p in plain_parents(forest[event])]
    assert everything(taken.compact()) == everything(taken)
    assert len(taken.compact().names) <= len(taken.text_ids) + 4


@given(FORESTS)
def test_the_cache_a_pickle_and_a_dataframe_give_the_same_corpus(tmp_path_factory, forest):
    corpus, file = planted(forest), tmp_path_factory.mktemp("columns") / "a.arrow"
    write_columns(file, corpus.to_columns())
    stored = Corpus.from_columns(read_columns(file))
    for copy in (stored, pickle.loads(pickle.dumps(stored)), load_corpus(corpus.to_dataframe())):
        assert everything(copy) == everything(corpus) and copy.tree_digest == corpus.tree_digest


def test_a_saved_table_gives_the_same_trees(tmp_path, english):
    english.to_dataframe().to_csv(tmp_path / "a.csv")
    english.to_dataframe().drop(columns="event_id").to_csv(tmp_path / "links.csv")
    for name in ("a.csv", "links.csv"):
        again = load_corpus(tmp_path / name)
        assert (again.digest, again.tree_digest) == (english.digest, english.tree_digest)


def test_a_long_chain_and_a_long_cycle_do_not_hang():
    for first in (None, 99_999):
        chain = planted([[None, first, *range(1, 99_999)]])
        assert chain.parents.max() == (0 if first else 99_998)


@pytest.mark.parametrize("labels", [[0.9, 0, 1, 1], [0, 1], [2, 0, 0, 0]])
def test_labels_must_be_classes_and_one_for_each_text(labels):
    with pytest.raises(InputError):
        Corpus.from_texts(list("abcd"), labels)
