"""`predict`, `explain` and `audit`, through Python and through the command."""

import random
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import plain
from benchmarks.measure import Line, command, compare, empty_cache, seconds
from rumor_keras import Corpus, Detector, load_corpus
from rumor_keras.detector.explanation import pieces, without_words
from rumor_keras.evaluation.audit import audit


def distinct_tweets(count: int) -> list[str]:
    """PHEME's, so that none was trained on and none repeats; more are made by joining halves."""
    tweets = load_corpus("pheme").texts.strings.to_pylist()
    pick = random.Random(0).choice
    while len(tweets) < count:
        tweets.append(pick(tweets)[:60] + pick(tweets)[60:] + f" {len(tweets)}")
    return tweets[:count]


def predict() -> Iterator[Line]:
    tweets = distinct_tweets(100_000)
    rdnn = Detector("rdnn", epochs=1).fit("constraint")
    ours = Detector(encoder="none").fit("constraint")
    words = rdnn.preprocessor.vocabulary.words.to_pylist()

    def padded_predict(texts: list[str]) -> None:
        rdnn.network.predict(plain.padded(plain.cleaned(texts), words), 128, verbose=0)

    padded_predict(tweets[-200:])  # every graph is traced before it is timed
    for texts, target in ((tweets[:1000], ""), (tweets, "3x")):
        fast = seconds(rdnn.predict, texts)
        yield compare(
            f"predict {len(texts):,} tweets, rdnn", fast, seconds(padded_predict, texts), target
        )
        yield Line(
            f"predict {len(texts):,} tweets, rdnn-plus on n-grams",
            f"{seconds(ours.predict, texts):.2f} s",
        )


def explain() -> Iterator[Line]:
    detector = Detector(encoder="none").fit("constraint")

    def word_by_word(tweets: list[str]) -> None:
        for tweet in tweets:
            for word in {piece.casefold() for piece in pieces(tweet) if piece.strip()}:
                detector.predict(without_words(tweet, {word}))

    tweets = distinct_tweets(200)
    detector.explain(tweets[-1])  # loads the segmenter
    for some in (tweets[:1], tweets[:20]):
        yield compare(
            f"explain {len(some)} tweet{'s' * (len(some) > 1)}",
            seconds(detector.explain, some),
            seconds(word_by_word, some),
        )
    with empty_cache() as scratch:
        detector.save(scratch / "model")
        pd.DataFrame({"text": tweets}).to_csv(scratch / "tweets.csv", index=False)
        done = command("explain", scratch / "model", scratch / "tweets.csv")
        yield Line("`explain` 200 tweets", f"{done.seconds:.1f} s")
    threads = load_corpus("covid-weibo")
    largest = threads.take([int(threads.posts.lengths.argmax())])
    took = seconds(Detector(encoder="none").fit(threads).explain, largest)
    yield Line(f"explain a thread of {len(largest.text_ids):,} posts", f"{took:.1f} s")


def audits() -> Iterator[Line]:
    def all_pairs(tweets: list[str]) -> None:
        vectors = TfidfVectorizer(analyzer="char", ngram_range=(4, 4)).fit_transform(tweets)
        for start in range(0, len(tweets), 500):
            ((vectors[start : start + 500] @ vectors.T) > 0.8).nonzero()

    for count in (10_000, 100_000):
        tweets = distinct_tweets(count)
        took = seconds(audit, Corpus.from_texts(tweets, np.arange(count) % 2))
        work = f"audit {count:,} tweets"
        # All pairs of the larger set would take a hundred times as long.
        yield (
            compare(work, took, seconds(all_pairs, tweets))
            if count == 10_000
            else Line(work, f"{took:.2f} s")
        )
    yield Line("`audit ced`", f"{command('audit', 'ced').seconds:.1f} s")
