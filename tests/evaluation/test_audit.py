from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumor_keras import Corpus
from rumor_keras.evaluation.audit import audit


def unrelated_texts(count, seed=0):
    letters = np.random.default_rng(seed).choice(
        list("abcdefghijklmnopqrstuvwxyz    "), (count, 90)
    )
    return ["".join(row) for row in letters]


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


def test_the_audit_of_six_classes_finds_conflicts_and_a_mark_of_one_class():
    texts, labels = unrelated_texts(600), np.arange(600) % 6
    assert audit(Corpus.from_texts(texts, labels, "abcdef")).findings == []
    texts[3], texts[12] = texts[2], texts[6]
    texts[4:300:6] = [text + " https://t.co/x" for text in texts[4:300:6]]
    found = audit(Corpus.from_texts(texts, labels, "abcdef"))
    assert found.conflict_examples == [["3", "4"]] and found.shortcuts == ["url"]
    assert "(chance 0.167). 100% of the 50 events with it are 'e'" in found.findings[-1]
