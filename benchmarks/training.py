"""From the archive to the first batch, an epoch of each paper's model, and all of Table 8."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import plain
from benchmarks.measure import Line, command, compare, empty_cache, seconds
from rumor_keras import Corpus, Detector, load_corpus
from rumor_keras.datasets.catalog import CATALOG
from rumor_keras.evaluation.splits import make_folds
from rumor_keras.models.registry import MODELS, SAVABLE
from rumor_keras.runs.grids import TWEET_NETWORKS, tweet_run
from rumor_keras.runs.result import stored_result


def learner(name: str, language: str, **settings: Any) -> Any:
    return MODELS[name].learner_class()(MODELS[name].options | settings, language, 0)


def first_batch() -> Iterator[Line]:
    load_corpus("ced")  # downloads it if need be
    archive, dlstm = (
        CATALOG["ced"].find(),
        learner("dlstm", "zh"),
    )  # TensorFlow's import is not timed
    assert archive is not None

    def ours() -> None:
        corpus = load_corpus(archive)
        dlstm.adapt(corpus)
        dlstm.examples(corpus).inputs(np.arange(32))

    with empty_cache():
        cold = seconds(ours)
    dense = seconds(lambda: plain.dense_streams(plain.read_ced(archive))[:32])
    yield compare("CED archive to first batch", cold, dense, "5x")


def _epoch_seconds(network: Any, train: Corpus) -> float:
    network.adapt(train)
    network.model = network.build()
    epochs = network.train_epochs(train)
    next(epochs)
    return min(seconds(next, epochs) for _ in range(2))


def epochs() -> Iterator[Line]:
    ced = load_corpus("ced")
    train, dlstm = ced.take(make_folds(ced, "random")[0].train), learner("dlstm", "zh")
    ours = _epoch_seconds(dlstm, train)
    stock = plain.later_epoch_seconds(
        dlstm.build(), dlstm.model_inputs(train)["Input"], train.labels, 32
    )
    yield compare("DLSTM epoch on CED", ours, stock, "4x")

    posts = load_corpus("constraint")
    train, rdnn = posts.take(make_folds(posts, "published")[0].train), learner("rdnn", "en")
    ours = _epoch_seconds(rdnn, train)
    words = plain.padded(plain.cleaned(train.post_texts()), rdnn.vocabulary.words.to_pylist())
    stock = plain.later_epoch_seconds(rdnn.build(), words, train.labels, 128)
    yield compare("RDNN epoch on Constraint", ours, stock, "4x")


def table8() -> Iterator[Line]:
    """The command also trains rdnn-plus; the plain loop leaves it out."""
    totals = np.zeros(2)
    for name in ("pheme", "constraint"):
        with empty_cache() as scratch:
            corpus = load_corpus(name)  # both sides start from the parsed corpus
            ours = command("reproduce", "table8", "--data", name, "--out", scratch).seconds
            epoch_counts = {}
            for kind in ("glove", "fasttext"):
                for model in TWEET_NETWORKS:
                    result = stored_result(tweet_run(corpus, model, vectors=kind).key(corpus))
                    assert result is not None
                    epoch_counts[model, kind] = len(result.histories[0]["loss"])
        with empty_cache():
            loop = seconds(_plain_table8, corpus.sources, epoch_counts)
        totals += ours, loop
        yield compare(f"Table 8 on {name}, through the command", ours, loop)
    yield compare("All of Table 8", totals[0], totals[1], "3x")


def _plain_table8(sources: Corpus, epoch_counts: dict[tuple[str, str], int]) -> None:
    run = tweet_run(sources, "rdnn")
    (fold,) = make_folds(sources, run.split, run.seed, run.test_share)
    tweets, labels = plain.cleaned(sources.post_texts()), sources.labels
    for (model, kind), count in epoch_counts.items():
        network = learner(model, "en", vectors=kind)
        network.adapt(sources.take(fold.train))  # fits each kind of vectors once, as ours does
        words = plain.padded(tweets, network.vocabulary.words.to_pylist())
        stock = plain.compiled(network.build())
        validation = words[fold.validation], labels[fold.validation]
        stock.fit(words[fold.train], labels[fold.train], 128, count, 0, validation_data=validation)
        stock.predict(words[fold.test], 128, verbose=0)


def each_model() -> Iterator[Line]:
    """Two epochs, with all preprocessing but the cached tokens, on a small and a large corpus."""
    for name in SAVABLE:
        threads = MODELS[name].learner_class().reads_replies
        corpora = ("covid-weibo", "ced") if threads else ("sample-en", "constraint")
        times = [seconds(Detector(name, epochs=2).fit, corpus) for corpus in corpora]
        yield Line(
            f"fit {name}, 2 epochs, on {' / '.join(corpora)}",
            " / ".join(f"{t:.1f} s" for t in times),
        )


def train_command() -> Iterator[Line]:
    for data, target in (("sample", ""), ("constraint", ""), ("ced", "120 s")):
        with empty_cache() as scratch:
            done = command("train", data, "--out", scratch / "model")
        yield Line(
            f"`train {data}`, empty cache, to a saved model", f"{done.seconds:.1f} s", target=target
        )
