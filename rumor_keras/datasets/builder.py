"""Gathers what a reader finds, in any order, into a corpus."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rumor_keras.corpus import RUMOR_CLASSES, Corpus

VERACITY_CLASSES = ("non-rumor", "false", "true", "unverified")
_POSTS_A_CHUNK = 100_000
_SCHEMA = pa.schema(
    [
        ("event", pa.int32()),
        ("text", pa.large_string()),
        ("time", pa.float64()),
        ("followers", pa.float64()),
        *((name, pa.large_string()) for name in ("id", "parent", "user")),
    ]
)


class Post(NamedTuple):
    text: str
    time: float
    followers: float = math.nan
    id: str = ""
    parent: str = ""
    user: str = ""


def id_text(value: str | int | None) -> str:
    return "" if value is None else str(value)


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

    def __init__(self, classes: Sequence[str] = RUMOR_CLASSES) -> None:
        self.classes = classes
        self.skipped: Counter[str] = Counter()
        self.stories: dict[str, str] = {}
        self.sources: dict[str, Post] = {}
        self._labels: dict[str, tuple[int, str]] = {}
        self._numbers: dict[str, int] = {}
        self._chunks: list[pa.RecordBatch] = []
        self._pending: list[list[Any]] = [[] for _ in _SCHEMA]

    def label(self, event: str, label: int, topic: str = "") -> None:
        self._labels[event] = (int(label), topic)

    def add_replies(self, event: str, posts: Sequence[Post]) -> None:
        if posts:
            self.add_reply_columns(event, *zip(*posts, strict=True))

    def add_reply_columns(self, event: str, *columns: Sequence[Any]) -> None:
        """A column for each field of `Post`, which is quicker than a `Post` for each reply."""
        numbers = [self._numbers.setdefault(event, len(self._numbers))] * len(columns[0])
        for pending, column in zip(self._pending, (numbers, *columns), strict=True):
            pending.extend(column)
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
        self._chunks.append(pa.record_batch(self._pending, schema=_SCHEMA))
        self._pending = [[] for _ in _SCHEMA]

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
            post_ids=posts["id"],
            parent_ids=posts["parent"],
            user_ids=posts["user"],
            classes=self.classes,
            labels=[self._labels[event][0] for event in ids],
            topics=[self._labels[event][1] for event in ids],
            stories=[self.stories.get(event, "") for event in ids],
        )
        return replace(corpus, skipped=dict(sorted((+self.skipped).items())))
