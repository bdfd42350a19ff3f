"""Threads, chunks and samples save time and memory, and leave the results alone."""

import gc
import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumor_keras import Corpus, Detector
from rumor_keras.corpus import Texts
from rumor_keras.datasets.sample import make_sample
from rumor_keras.text import tokenizers
from rumor_keras.text.channels import Channel
from rumor_keras.text.duplicates import sketch
from rumor_keras.text.ngrams import ngram_keys, ngram_keys_by_size
from rumor_keras.utils.ragged import Ragged

LETTERS = Channel("source", "characters", 1, 4, min_documents=2)


def articles(count, words=150):
    rng = np.random.default_rng(0)
    vocabulary = ["".join(rng.choice(list("abcdefghijklmnop"), 6)) for _ in range(900)]
    labels = np.arange(count) % 2
    texts = [" ".join(rng.choice(vocabulary[100 * label :][:800], words)) for label in labels]
    return Corpus.from_texts(texts, labels)


def lower_the_limits(monkeypatch):
    limits = {"_BYTES_AT_ONCE": 100_000, "_NGRAMS_IN_ALL": 1000, "_NGRAMS_A_POST": 300}
    for name, limit in limits.items():
        monkeypatch.setattr(f"rumor_keras.text.channels.{name}", limit)


def test_a_model_is_the_same_on_any_number_of_threads(monkeypatch):
    def fitted(threads):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        return Detector(encoder="none").fit(articles(400)).log_odds(articles(30)).tolist()

    assert fitted("1") == fitted("3")


@given(st.lists(st.lists(st.integers(0, 3), max_size=7), max_size=5))
def test_ngrams_of_all_sizes_are_those_of_each_size_and_stay_in_their_row(rows):
    def ragged(lists):
        values = np.array([value for row in lists for value in row], np.uint64)
        return Ragged.from_lengths(values, [len(row) for row in lists])

    for size, keys in enumerate(ngram_keys_by_size(ragged(rows), 2, 4), 2):
        runs = [row[at : at + size] for row in rows for at in range(len(row) - size + 1)]
        assert keys.values.tolist() == ngram_keys(ragged(runs), size).values.tolist()
        assert keys.lengths.tolist() == [max(len(row) - size + 1, 0) for row in rows]


@given(st.lists(st.text("aAb c", max_size=9), min_size=1, max_size=6))
def test_single_words_are_counted_as_any_ngrams_are(texts):
    corpus = Corpus.from_texts(texts)
    single, with_pairs = (Channel("source", "words", 1, n).counts(corpus, "en") for n in (1, 2))
    np.testing.assert_array_equal(single.keys, with_pairs.keys[: len(single.keys)])
    assert not (single.matrix != with_pairs.matrix[:, : len(single.keys)]).nnz


def test_a_large_corpus_is_counted_in_chunks_to_the_same_counts(monkeypatch):
    corpus = articles(60)
    tfidf, whole = LETTERS.fit(corpus, "en")
    monkeypatch.setattr("rumor_keras.text.channels._BYTES_AT_ONCE", 20_000)
    monkeypatch.setattr("rumor_keras.corpus.CHUNK_BYTES", 7000)
    chunked = LETTERS.known(tfidf, corpus, "en")
    assert not (chunked != whole).nnz


@pytest.mark.parametrize(("words", "thinned"), [(5, False), (150, True)])
def test_only_long_posts_of_a_large_corpus_lose_a_share_of_their_ngrams(
    monkeypatch, words, thinned
):
    corpus = articles(30_000 // words, words)
    whole = LETTERS.fit(corpus, "en")[1].nnz
    lower_the_limits(monkeypatch)
    kept = LETTERS.fit(corpus, "en")[1].nnz
    assert kept / len(corpus) == pytest.approx(300 if thinned else whole / len(corpus), rel=0.15)


def test_a_model_learns_from_a_large_corpus_without_counting_it_at_once(monkeypatch):
    lower_the_limits(monkeypatch)
    monkeypatch.setattr("rumor_keras.corpus.CHUNK_BYTES", 50_000)
    sizes, count = [], Channel.text_counts

    def measured(channel, texts, *arguments):
        sizes.append(texts.strings.nbytes * (channel.unit != "cleaned words"))
        return count(channel, texts, *arguments)

    monkeypatch.setattr(Channel, "text_counts", measured)
    corpus = articles(400)
    for detector in (Detector(encoder="none"), Detector("tfidf-svm")):
        detector.fit(corpus.take(range(300)))
        assert detector.evaluate(corpus.take(range(300, 400)))["accuracy"] > 0.95
    assert max(sizes) <= 100_000


def test_a_chunk_takes_its_words_from_the_cache_of_the_whole_corpus(tmp_path, monkeypatch):
    monkeypatch.setattr("rumor_keras.corpus.CHUNK_BYTES", 7000)
    corpus = make_sample("zh")
    corpus = replace(corpus, texts=Texts(corpus.texts.strings, tmp_path))

    def words():
        return [tokenizers.raw_words(chunk.texts, "zh").lists() for chunk in corpus.chunks()]

    uncached = words()
    assert len(uncached) > 2 and not list(tmp_path.iterdir())
    tokenizers.raw_words(corpus.texts, "zh")
    monkeypatch.setattr(tokenizers, "segment", None)
    assert words() == uncached


def test_a_scored_chunk_is_freed_without_a_garbage_collection(trained, english):
    detector, chunk = trained("rdnn-plus"), next(english.sources.chunks())
    texts = weakref.ref(chunk.texts)
    gc.disable()
    try:
        detector.fitted.learner.log_odds(chunk)
        del chunk
        assert texts() is None
    finally:
        gc.enable()


def test_sketches_do_not_depend_on_which_posts_were_asked_for_first():
    corpus, some = articles(30, 8), [20, 3, 3, 11]
    first = sketch(corpus.take(some))
    np.testing.assert_array_equal(sketch(corpus), sketch(articles(30, 8)))
    np.testing.assert_array_equal(sketch(corpus)[some], first)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends no SIGINT to a child")
def test_ctrl_c_does_not_wait_for_other_threads(tmp_path):
    script = """
import os, signal, sys, time
from rumor_keras.cli import main
from rumor_keras.text.channels import Channel

def interrupted(*_):
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["OMP_NUM_THREADS"] = "1"
Channel.fit = interrupted
sys.argv[1:] = ["train", "sample-en", "--out", "model", "--set", "encoder=none"]
main()
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 130 and "Traceback" not in done.stderr
