"""Gathers what a reader finds, in any order, into a corpus."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rumor_keras.corpus import Corpus

_POSTS_A_CHUNK = 100_000
_SCHEMA = pa.schema(
    [
        ("event", pa.int32()),
        ("text", pa.large_string()),
        ("time", pa.float64()),
        ("followers", pa.float64()),
    ]
)


class Post(NamedTuple):
    text: str
    time: float
    followers: float = math.nan


def known(number: float | None) -> float:
    """NaN for a null, so that one missing value does not drop the post or its event."""
    return math.nan if number is None else number


def api_time(text: str) -> float:
    """Unix seconds of `Sat Jun 29 12:40:09 +0800 2013`, in any locale."""
    moment: datetime = parsedate_to_datetime(text)
    if moment.tzinfo is None:
        raise ValueError(f"no time zone in {text!r}")
    return moment.timestamp()


class CorpusBuilder:
    """An event is kept once it has a label and a source post; the rest is counted as skipped."""

    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self.stories: dict[str, str] = {}
        self.sources: dict[str, Post] = {}
        self._labels: dict[str, tuple[int, str]] = {}
        self._numbers: dict[str, int] = {}
        self._chunks: list[pa.RecordBatch] = []
        self._pending: tuple[list[int], list[str], list[float], list[float]] = ([], [], [], [])

    def label(self, event: str, rumor: bool, topic: str = "") -> None:
        self._labels[event] = (int(rumor), topic)

    def add_replies(self, event: str, posts: Sequence[Post]) -> None:
        if posts:
            self.add_reply_columns(event, *zip(*posts, strict=True))

    def add_reply_columns(
        self, event: str, texts: Sequence[str], times: Sequence[float], followers: Sequence[float]
    ) -> None:
        number = self._numbers.setdefault(event, len(self._numbers))
        columns = ([number] * len(texts), texts, times, followers)
        for pending, column in zip(self._pending, columns, strict=True):
            pending.extend(column)  # type: ignore[attr-defined]
        if len(self._pending[0]) >= _POSTS_A_CHUNK:
            self._flush()

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """Count a file that cannot be parsed, and go on."""
        try:
            yield
        except ValueError:
            self.skipped[f"unreadable {what}"] += 1

    def _flush(self) -> None:
        self._chunks.append(pa.record_batch(list(self._pending), schema=_SCHEMA))
        self._pending = ([], [], [], [])

    def build(self, name: str) -> Corpus:
        ids = sorted(self._labels.keys() & self.sources.keys())
        seen = self._labels.keys() | self._numbers.keys()
        self.skipped["events without a source post"] += len(seen - self.sources.keys())
        self.skipped["events without a label"] += len(self.sources.keys() - self._labels.keys())
        for event in ids:
            self.add_replies(event, [self.sources[event]])
        self._flush()
        posts = pa.Table.from_batches(self._chunks)
        self._chunks = []

        place = np.full(len(self._numbers), -1, np.int32)
        place[[self._numbers[event] for event in ids]] = np.arange(len(ids))
        events = place[posts["event"].to_numpy()]
        if (events < 0).any():
            self.skipped["posts of skipped events"] += int((events < 0).sum())
            posts, events = posts.filter(events >= 0), events[events >= 0]
        corpus = Corpus.from_posts(
            name,
            ids,
            events=events,
            texts=posts["text"],
            times=posts["time"].to_numpy(),
            followers=posts["followers"].to_numpy(),
            is_source=np.arange(len(events)) >= len(events) - len(ids),
            labels=[self._labels[event][0] for event in ids],
            topics=[self._labels[event][1] for event in ids],
            stories=[self.stories.get(event, "") for event in ids],
        )
        return replace(corpus, skipped=dict(sorted((+self.skipped).items())))
