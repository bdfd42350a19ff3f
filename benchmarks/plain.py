"""The plain way: `json`, `jieba.lcut` a post, Python lists, dense arrays and `model.fit`."""

import json
import tarfile
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rumor_keras.text.rules import clean
from rumor_keras.utils.backend import keras

PADDED_WORDS = 100
TIMED_EPOCHS = 5


def archive_files(path: Path, suffix: str = ".json") -> Iterator[tuple[str, bytes]]:
    def wanted(name: str) -> bool:
        return name.endswith(suffix) and "/._" not in name

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            yield from ((name, zipped.read(name)) for name in filter(wanted, zipped.namelist()))
        return
    with tarfile.open(path) as archive:
        for member in archive:
            if wanted(member.name) and (file := archive.extractfile(member)):
                yield member.name, file.read()


def read_ced(path: Path) -> list[list[str]]:
    """Each event's texts, oldest first."""
    sources, reposts = {}, {}
    for name, content in archive_files(path):
        folder, event = name.split("/")[-2:]
        if folder == "original-microblog":
            sources[event] = json.loads(content)["text"]
        elif folder.endswith("-repost"):
            reposts[event] = [
                p["text"] for p in sorted(json.loads(content), key=lambda p: p["date"])
            ]
    return [[sources[event], *texts] for event, texts in reposts.items()]


def dense_streams(events: list[list[str]]) -> np.ndarray:
    import jieba

    segmented = [[jieba.lcut(text) for text in event] for event in events]
    counts = Counter(word for event in segmented for post in event for word in post)
    index = {word: rank + 2 for rank, (word, _) in enumerate(counts.most_common())}
    streams = np.zeros((len(events), 33, 3000), np.float32)
    for stream, posts in zip(streams, segmented, strict=True):
        groups = [np.zeros(1, int), *np.array_split(np.arange(1, len(posts)), 32)]
        for row, group in zip(stream, groups, strict=True):
            words = [index[word] for post in group for word in posts[post]][:3000]
            row[: len(words)] = words
    return streams


def cleaned(tweets: list[str]) -> list[list[str]]:
    return [clean(tweet).split() for tweet in tweets]


def padded(tweets: list[list[str]], words: list[str]) -> np.ndarray:
    index = {word: rank + 2 for rank, word in enumerate(words)}
    rows = [[index.get(word, 1) for word in tweet] or [1] for tweet in tweets]
    return keras.utils.pad_sequences(rows, PADDED_WORDS, padding="post", truncating="post")


def compiled(model: Any) -> Any:
    if model.output_shape[-1] == 2:
        model.compile("rmsprop", "sparse_categorical_crossentropy", metrics=["accuracy"])
    else:
        model.compile(
            keras.optimizers.Adagrad(0.001, 0.0), "binary_crossentropy", metrics=["accuracy"]
        )
    return model


class EpochClock(keras.callbacks.Callback):
    """Times the training steps of each epoch, without validation."""

    def __init__(self) -> None:
        super().__init__()
        self._starts: list[float] = []
        self._ends: list[float] = []

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._starts.append(time.perf_counter())

    def on_test_begin(self, logs: Any = None) -> None:
        self._ends.append(time.perf_counter())

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._ends = [*self._ends, time.perf_counter()][: epoch + 1]

    def later_epochs(self) -> float:
        """The median of the epochs after the first, in which the graph is traced."""
        return float(np.median(np.subtract(self._ends, self._starts)[1:]))


def later_epoch_seconds(model: Any, inputs: np.ndarray, labels: np.ndarray, batch: int) -> float:
    clock = EpochClock()
    compiled(model).fit(inputs, labels, batch, 1 + TIMED_EPOCHS, verbose=0, callbacks=[clock])
    return clock.later_epochs()
