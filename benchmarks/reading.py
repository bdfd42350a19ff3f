"""Readers, cleaning, word vectors and start-up."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models import FastText, KeyedVectors

from benchmarks import plain
from benchmarks.fake_weibo import write_fake_weibo
from benchmarks.measure import Line, command, compare, empty_cache, seconds
from benchmarks.scoring import distinct_tweets
from rumor_keras import Corpus, RDNNPreprocessor, load_corpus
from rumor_keras.datasets.catalog import CATALOG
from rumor_keras.text.tokenizers import cleaned_words
from rumor_keras.text.vector_files import read_vectors


def _parse_only(archive: Path, name: str) -> None:
    """Less than a reader does: it neither reads dates nor sorts nor checks."""
    is_text = name == "kwon"
    for _, content in plain.archive_files(archive, ".txt" if is_text else ".json"):
        content.splitlines() if is_text else json.loads(content)


def corpora() -> Iterator[Line]:
    with empty_cache() as scratch:
        archives = {name: entry.find() for name, entry in CATALOG.items() if "twitter" not in name}
        archives["ma-weibo"] = write_fake_weibo(scratch / "fake.zip", 466, 380_000)
        for name, archive in archives.items():
            if archive and archive.is_file():
                label = "380,000 posts in ma-weibo's layout" if name == "ma-weibo" else name
                first, again = (seconds(load_corpus, archive) for _ in range(2))
                line = compare(f"read {label}", first, seconds(_parse_only, archive, name))
                yield line._replace(ours=f"{line.ours}, then {again:.2f} s")


def csv() -> Iterator[Line]:
    return _tables("csv")


def tables() -> Iterator[Line]:
    return _tables("xlsx", "parquet", "jsonl")


def _tables(*suffixes: str) -> Iterator[Line]:
    tweets = distinct_tweets(100_000)
    table = pd.DataFrame({"text": tweets, "label": np.arange(len(tweets)) % 2})
    formats = {
        "csv": (table.to_csv, lambda path: pd.read_csv(path, lineterminator="\n")),
        "xlsx": (table.to_excel, pd.read_excel),
        "parquet": (table.to_parquet, pd.read_parquet),
        "jsonl": (
            lambda path: table.to_json(path, orient="records", lines=True),
            lambda path: pd.read_json(path, lines=True),
        ),
    }
    with empty_cache() as scratch:
        for suffix in suffixes:
            write, read = formats[suffix]
            write(path := scratch / f"tweets.{suffix}")
            # The best of a few, as the first call of either side loads its libraries.
            tries = range(1 if suffix == "xlsx" else 5)
            ours, theirs = (min(seconds(work, path) for _ in tries) for work in (load_corpus, read))
            yield compare(
                f"read 100,000 rows of {suffix}", ours, theirs, "0.2x" * (suffix == "csv")
            )
            if suffix == "csv":
                yield Line(
                    "`data show` on that CSV", f"{command('data', 'show', path).seconds:.1f} s"
                )


def cleaning() -> Iterator[Line]:
    tweets = distinct_tweets(100_000)
    plain.cleaned(tweets)  # both sides then find the lemmas cached
    for some in (tweets[:1000], tweets):
        ours = seconds(cleaned_words, Corpus.from_texts(some).texts)
        yield compare(f"clean {len(some):,} tweets", ours, seconds(plain.cleaned, some))


def vectors() -> Iterator[Line]:
    posts = load_corpus("constraint")
    sentences = cleaned_words(posts.texts).lists()

    def fit(source: str) -> None:
        RDNNPreprocessor(vectors=source).adapt(posts).word_vectors()

    with empty_cache() as scratch:
        yield Line("fit GloVe on Constraint", f"{seconds(fit, 'glove'):.1f} s")
        stock = seconds(
            FastText, sentences, vector_size=300, sg=1, min_count=1, epochs=12, workers=1
        )
        yield compare("fit fastText on Constraint", seconds(fit, "fasttext"), stock)

        numbers = " ".join(["0.12345"] * 300)
        path = scratch / "words.vec"
        path.write_text("100000 300\n" + "".join(f"w{n} {numbers}\n" for n in range(100_000)))
        ours = seconds(read_vectors, path, [f"w{n}" for n in range(19, 100_000, 20)])
        yield compare(
            "load 5,000 of 100,000 vectors", ours, seconds(KeyedVectors.load_word2vec_format, path)
        )


def start_up() -> Iterator[Line]:
    quickest = min(command("--help").seconds for _ in range(3))
    yield Line("`--help`", f"{quickest:.2f} s", target="0.5 s")
