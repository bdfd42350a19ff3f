"""The one data type: events and their posts, in columns."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.errors import InputError
from rumor_keras.utils.cache import Columns
from rumor_keras.utils.ragged import Ragged, offsets_of
from rumor_keras.utils.storage import digest

if TYPE_CHECKING:
    import pandas as pd

UNLABELLED = -1
MAX_POST_CHARACTERS = 50_000
# Scoring takes a few hundred bytes of memory for each byte of text, so it goes chunk by chunk.
# Even an empty post takes some. A reply takes less, as it is only ever read as single words.
CHUNK_BYTES, BYTES_A_POST = 1_000_000, 20
_SOURCE_TO_REPLY_COST = 10
_EVENT_COLUMNS = ("ids", "labels", "topics", "stories", "parts")
_POST_COLUMNS = ("text_ids", "times", "followers")


def string_bytes(strings: pa.LargeStringArray) -> Ragged:
    """Each string's UTF-8 bytes, without a copy."""
    _, offset_buffer, data = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[strings.offset :][: len(strings) + 1]
    return Ragged(np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0])


def first_too_long(texts: pa.Array | pa.ChunkedArray) -> int | None:
    """The place of the first text that is over the limit."""
    if (pc.max(pc.binary_length(texts)).as_py() or 0) <= MAX_POST_CHARACTERS:
        return None  # bytes are quicker to count
    place = pc.index(pc.greater(pc.utf8_length(texts), MAX_POST_CHARACTERS), True).as_py()
    return place if place >= 0 else None


@dataclass(eq=False)
class Texts:
    """Distinct texts. Subsets of a corpus share one, so that each text is tokenized once."""

    strings: pa.LargeStringArray
    cache_folder: Path | None = None
    derived: dict[Any, Any] = field(default_factory=dict, repr=False)
    # For a chunk: the whole corpus's texts, whose tokens may be cached, and the places in them.
    origin: "tuple[Texts, np.ndarray] | None" = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.strings)

    def __reduce__(self) -> tuple[type, tuple[pa.Array]]:
        # Another machine has its own cache.
        return Texts, (self.strings,)

    @cached_property
    def digest(self) -> str:
        utf8 = string_bytes(self.strings)
        return digest(utf8.values.data, utf8.offsets.data)


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Events, each a source post and then its replies, oldest first.

    `load_corpus`, `from_texts` and `from_posts` make one. Unknown strings are empty, and unknown
    numbers are NaN.

    Args:
        name: The corpus's name, or the file's.
        ids: Each event's id.
        labels: For each event, 1 for a rumor, 0 for a non-rumor, and -1 if unknown.
        topics: Each event's topic.
        stories: For each event, a name that the threads on one rumor share.
        parts: Each event's part in a published split.
        offsets: Event `i` holds the posts from `offsets[i]` up to `offsets[i + 1]`.
        texts: The distinct texts.
        text_ids: Each post's place in `texts`.
        times: Each post's time, in Unix seconds.
        followers: The follower count of each post's author.
        skipped: What the reader left out, counted by reason.
        account: For a user's table, how it was read: columns, encodings and counts.
        own_columns: If they were asked for, the table's own cells in each event's source row.

    >>> from rumor_keras import load_corpus
    >>> corpus = load_corpus("sample")
    >>> len(corpus), len(corpus.post_texts()), len(corpus.sources.post_texts())
    (240, 4021, 240)
    >>> corpus.take([0, 1]).ids.shape
    (2,)
    """

    name: str
    ids: np.ndarray
    labels: np.ndarray
    topics: np.ndarray
    stories: np.ndarray
    parts: np.ndarray
    offsets: np.ndarray
    texts: Texts
    text_ids: np.ndarray
    times: np.ndarray
    followers: np.ndarray
    skipped: dict[str, int] = field(default_factory=dict)
    account: dict[str, Any] = field(default_factory=dict)
    own_columns: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def from_posts(
        cls,
        name: str,
        ids: Sequence[str] | np.ndarray,
        *,
        events: np.ndarray,
        texts: Any,
        times: np.ndarray | None = None,
        followers: np.ndarray | None = None,
        is_source: np.ndarray | None = None,
        labels: Sequence[int] | np.ndarray | None = None,
        topics: Sequence[str] | np.ndarray | None = None,
        stories: Sequence[str] | np.ndarray | None = None,
        parts: Sequence[str] | np.ndarray | None = None,
    ) -> Self:
        """Build a corpus from posts in any order; `events` gives each post's place in `ids`.

        Without `is_source`, an event's source is its earliest post, or the first of several.
        """
        if not isinstance(texts, pa.Array | pa.ChunkedArray):
            texts = pa.array(texts, pa.large_string())
        unknown = np.full(len(events), np.nan)
        times = unknown if times is None else times
        followers = unknown if followers is None else followers
        offsets = offsets_of(np.bincount(events, minlength=len(ids)))
        if is_source is None:
            is_source = np.zeros(len(events), bool)
            is_source[np.lexsort((times, events))[offsets[:-1]]] = True
        # Ties fall to the content, so the order in a file counts only for posts without a time.
        keys = {
            "event": events,
            "reply": ~is_source,
            "time": times,
            "row": np.where(np.isnan(times), np.arange(len(events)), 0),
            "followers": followers,
            "text": texts.cast(pa.large_string()),
        }
        if (too_long := first_too_long(texts)) is not None:
            raise InputError(
                f"{name}: a post of event {ids[events[too_long]]} is over the limit of "
                f"{MAX_POST_CHARACTERS:,} characters; shorten or remove it"
            )
        order, in_order = np.arange(len(events)), keys["text"]
        if not np.array_equal(events, order):  # single posts need no sorting
            order = pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]).to_numpy()
            in_order = in_order.take(order)
        if isinstance(in_order, pa.ChunkedArray):
            in_order = in_order.combine_chunks()
        distinct = in_order.dictionary_encode()

        blank = np.full(len(ids), "", object)

        def strings(values: Sequence[str] | np.ndarray | None) -> np.ndarray:
            return blank if values is None else np.asarray(values, object)

        return cls(
            name=name,
            ids=strings(ids),
            labels=np.array([UNLABELLED] * len(ids) if labels is None else labels, np.int8),
            topics=strings(topics),
            stories=strings(stories),
            parts=strings(parts),
            offsets=offsets,
            texts=Texts(distinct.dictionary),
            text_ids=distinct.indices.to_numpy(),
            times=times[order],
            followers=followers[order],
        )

    @classmethod
    def from_texts(
        cls, texts: Sequence[str], labels: Sequence[int] | np.ndarray | None = None
    ) -> Self:
        """One event of one post for each text, with ids from 1."""
        ids = [str(number + 1) for number in range(len(texts))]
        return cls.from_posts("texts", ids, events=np.arange(len(ids)), texts=texts, labels=labels)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Corpus({self.name!r}, {len(self):,} events, {len(self.text_ids):,} posts)"

    @property
    def posts(self) -> Ragged:
        """Each event's text ids."""
        return Ragged(self.text_ids, self.offsets)

    @property
    def source_posts(self) -> np.ndarray:
        return self.offsets[:-1]

    @property
    def is_source(self) -> np.ndarray:
        mask = np.zeros(len(self.text_ids), bool)
        mask[self.source_posts] = True
        return mask

    @property
    def has_replies(self) -> bool:
        return len(self.text_ids) > len(self)

    @property
    def hours(self) -> np.ndarray:
        """Hours from its source to each post."""
        return (self.times - np.repeat(self.times[self.source_posts], self.posts.lengths)) / 3600

    def post_texts(self, posts: np.ndarray | slice = slice(None)) -> list[str]:
        return self.texts.strings.take(self.text_ids[posts]).to_pylist()

    def take(self, events: Sequence[int] | np.ndarray) -> Self:
        """The events at these positions."""
        rows = np.asarray(events, np.int64)
        posts = {n: Ragged(getattr(self, n), self.offsets).take(rows) for n in _POST_COLUMNS}
        columns = {name: getattr(self, name)[rows] for name in _EVENT_COLUMNS}
        columns |= {name: column.values for name, column in posts.items()}
        own = {name: cells[rows] for name, cells in self.own_columns.items()}
        return replace(self, offsets=posts["times"].offsets, own_columns=own, **columns)

    def keep_replies(self, mask: np.ndarray) -> Self:
        """Every source post, and the replies where the per-post `mask` holds."""
        kept = mask | self.is_source
        columns = {name: getattr(self, name)[kept] for name in _POST_COLUMNS}
        fewer = replace(self, offsets=offsets_of(kept)[self.offsets], **columns)
        # Work on single posts covers all their texts, which must then not be millions of replies.
        return fewer.compact() if self.has_replies and not fewer.has_replies else fewer

    @property
    def sources(self) -> Self:
        """The source posts alone."""
        # A corpus that cached itself would stay in memory until the next garbage collection.
        return self._without_replies if self.has_replies else self

    @cached_property
    def _without_replies(self) -> Self:
        return self.keep_replies(self.is_source)

    def compact(self) -> Self:
        """Forget the texts that no post uses."""
        used, text_ids = np.unique(self.text_ids, return_inverse=True)
        texts = Texts(self.texts.strings.take(used))
        return replace(self, texts=texts, text_ids=text_ids.astype(np.int32))

    @property
    def event_bytes(self) -> np.ndarray:
        """For each event, the size of a source post that would take as much memory to score."""
        sizes = string_bytes(self.texts.strings).lengths[self.text_ids] + BYTES_A_POST
        sources = sizes[self.source_posts]
        replies = np.diff(offsets_of(sizes)[self.offsets]) - sources
        return sources + replies // _SOURCE_TO_REPLY_COST

    def chunks(self) -> Iterator[Self]:
        """Consecutive events, of about `CHUNK_BYTES` of text, each chunk with its own texts."""
        starts = offsets_of(self.event_bytes)[:-1] // CHUNK_BYTES
        starts = np.flatnonzero(np.diff(starts, prepend=-1))
        for start, end in itertools.pairwise([*starts, len(self)]):
            chunk = self.take(np.arange(start, end))
            compacted = chunk.compact()
            if self.texts.cache_folder:
                compacted.texts.origin = self.texts, np.unique(chunk.text_ids)
            yield compacted

    @cached_property
    def digest(self) -> str:
        """Names the content, whichever file it came from."""
        events = [getattr(self, name).tolist() for name in _EVENT_COLUMNS]
        numbers = [np.nan_to_num(column, nan=-1).data for column in (self.times, self.followers)]
        return digest(events, self.offsets.data, self.text_ids.data, *numbers, self.texts.digest)

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each post, with each event's source first. `load_corpus` reads it back.

        The columns are `event_id`, `text`, `label`, `time`, `followers` and `topic`, less those
        that the corpus knows nothing of. In timed threads, `id` repeats the event's id in the row
        of its source. For one row an event, use `corpus.sources`.

        >>> Corpus.from_texts(["A hoax", "Open today"], [1, 0]).to_dataframe()
          event_id        text  label
        0        1      A hoax      1
        1        2  Open today      0
        """
        import pandas as pd  # slow to import

        events = self.posts.rows()
        optional = {
            "label": pd.Series(self.labels[events], dtype="Int64").replace(UNLABELLED, pd.NA),
            "time": pd.to_datetime(pd.Series(self.times), unit="s", utc=True),
            "followers": pd.Series(self.followers).round().astype("Int64"),
            "topic": pd.Series(self.topics[events], dtype="str").replace("", None),
        }
        known = {name: column for name, column in optional.items() if column.notna().any()}
        if self.has_replies and "time" in known:  # a reply can be dated before its source
            known["id"] = pd.Series(np.where(self.is_source, self.ids[events], None), dtype="str")
        return pd.DataFrame({"event_id": self.ids[events], "text": self.post_texts(), **known})

    def to_columns(self) -> dict[str, Any]:
        names = (*_EVENT_COLUMNS, *_POST_COLUMNS, "offsets")
        about = [json.dumps({"name": self.name, "skipped": self.skipped})]
        columns = {name: pa.array(getattr(self, name)) for name in names}
        return columns | {"texts": self.texts.strings, "about": pa.array(about)}

    @classmethod
    def from_columns(cls, columns: Columns, cache_folder: Path | None = None) -> Self:
        names = (*_EVENT_COLUMNS, *_POST_COLUMNS, "offsets")
        return cls(
            texts=Texts(columns["texts"], cache_folder),
            **{name: columns[name].to_numpy(zero_copy_only=False) for name in names},
            **json.loads(columns["about"][0].as_py()),
        )
