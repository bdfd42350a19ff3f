"""Which replies a model may see. The source post stays, unless it is blanked."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from rumor_keras.corpus import Corpus, Texts
from rumor_keras.errors import InputError


class MissingColumnError(InputError):
    """The corpus lacks what this filter needs."""


@dataclass(frozen=True)
class Interval:
    """Follower counts from `low` up to, but without, `high`."""

    low: int
    high: int | None = None

    def __str__(self) -> str:
        return f"[{self.low},{'∞' if self.high is None else self.high})"

    def holds(self, followers: np.ndarray) -> np.ndarray:
        """An unknown count lies in no interval."""
        return (followers >= self.low) & (followers < (np.inf if self.high is None else self.high))


def has_reply_followers(corpus: Corpus) -> bool:
    return bool(np.isfinite(corpus.followers[~corpus.is_source]).any())


def require_reply_followers(corpus: Corpus) -> None:
    if not has_reply_followers(corpus):
        raise MissingColumnError(
            f"{corpus.name} has no follower counts for its replies; use ma-weibo, covid-weibo, "
            "kwon, pheme, sample, or a table of threads with a followers column"
        )


def has_reply_times(corpus: Corpus) -> bool:
    return not np.isnan(corpus.hours[~corpus.is_source]).all()


def require_reply_times(corpus: Corpus) -> None:
    if not has_reply_times(corpus):
        raise MissingColumnError(
            f"{corpus.name} has no timed replies to cut; give threads with a time column"
        )


def until(corpus: Corpus, hours: float) -> Corpus:
    """What was known `hours` after each source post. A reply with no time was not."""
    if not hours >= 0:
        raise InputError(f"the deadline must be 0 hours or more, not {hours}")
    if corpus.has_replies:
        require_reply_times(corpus)
    return corpus.keep_replies(corpus.hours <= hours)


def with_followers(corpus: Corpus, interval: Interval) -> Corpus:
    return corpus.keep_replies(interval.holds(corpus.followers))


def as_many_as(corpus: Corpus, interval: Interval, seed: int) -> Corpus:
    """Random replies, in each event as many as `interval` would keep: volume without followers."""
    events, is_source = corpus.posts.rows(), corpus.is_source
    wanted = np.bincount(events, interval.holds(corpus.followers) & ~is_source)
    lots = np.where(is_source, -1, np.random.default_rng(seed).random(len(events)))
    kept = np.zeros(len(events), bool)
    kept[np.lexsort((lots, events))] = corpus.posts.positions() <= wanted[events]
    return corpus.keep_replies(kept)


def without_source_texts(corpus: Corpus) -> Corpus:
    """Every source post keeps its place and its time, but has no words."""
    strings = corpus.texts.strings
    if (blank := strings.index("").as_py()) < 0:
        blank, strings = len(strings), pa.concat_arrays([strings, pa.array([""], strings.type)])
    text_ids = np.where(corpus.is_source, blank, corpus.text_ids).astype(corpus.text_ids.dtype)
    return replace(corpus, texts=Texts(strings, corpus.texts.cache_folder), text_ids=text_ids)
