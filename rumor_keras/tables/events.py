"""Joins the rows of a user's table into events, and finds each event's source and label."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.corpus import UNLABELLED, Corpus
from rumor_keras.errors import InputError
from rumor_keras.tables.account import Account
from rumor_keras.tables.grid import NESTED
from rumor_keras.tables.options import TableOptions
from rumor_keras.tables.times import read_times
from rumor_keras.tables.values import (
    BLANK,
    IGNORED,
    CellError,
    label_key,
    read_followers,
    read_ids,
    read_labels,
)

_MEANINGS = {1: "rumor", 0: "non-rumor", IGNORED: "left out"}
OWN_COLUMN = "own:"  # the prefix of a column that is only copied to the output
_ROW_BY_ROW = "if each row is a post of its own, pass --event-id-column none"


class Rows:
    """A table with a column of text for each role that was found."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table

    def __len__(self) -> int:
        return len(self.table)

    def __contains__(self, role: str) -> bool:
        return role in self.table.column_names

    def texts(self, role: str) -> np.ndarray:
        if role not in self:
            return np.full(len(self), "", object)
        return self.table[role].fill_null("").to_numpy()

    def read(self, role: str, read: Callable[[list[str]], Sequence[Any]], dtype: Any) -> Any:
        """Each distinct value is read once."""
        encoded = self.table[role].fill_null("").combine_chunks().dictionary_encode()
        try:
            values = np.array(read(encoded.dictionary.to_pylist()), dtype)
        except CellError as error:
            where = self.where(self.texts(role) == error.value)
            advice = f", or pass --{role.replace('_', '-')}-column none" * (role != "event_id")
            raise InputError(f"{error.value[:40]!r} in {where} {error}{advice}") from None
        return values[encoded.indices.to_numpy()]

    def where(self, mask: np.ndarray) -> str:
        """The first such row, as the user would look for it."""
        row = int(mask.argmax())
        file = f" of {self.table['file'][row]}" if "file" in self else ""
        return f"{self.table.schema.metadata[b'unit'].decode()} {self.table['line'][row]}{file}"


def to_corpus(rows: Rows, options: TableOptions, account: Account) -> Corpus:
    is_nested = rows.texts("reply") != "" if "reply" in rows else np.zeros(len(rows), bool)
    events, ids = _events(rows, is_nested, account.rows)
    labels = _labels(rows, events, options, account) if "label" in rows else None
    times, followers, topics = np.full(len(rows), np.nan), None, None
    if "time" in rows:
        read = partial(read_times, date_order=options.date_order)
        times, zoned = rows.read("time", read, float).reshape(-1, 2).T
        _require_one_kind_of_time(rows, events, np.where(np.isnan(times), -1, zoned))
        account.unknown_times += int(np.isnan(times).sum())
    if "followers" in rows:
        followers = rows.read("followers", read_followers, float)
    is_source = _sources(rows, events, ids, times, is_nested)
    if "topic" in rows:  # a reply may stray to another topic, but the source's is the event's
        order = np.argsort(~is_source, kind="stable")
        topics = _first_of_event(rows.texts("topic")[order], "", events[order])
    corpus = Corpus.from_posts(
        account.name,
        ids,
        events=events,
        texts=rows.table["text"],
        times=times,
        followers=followers,
        is_source=is_source,
        labels=None if labels is None else np.maximum(labels, UNLABELLED),
        topics=topics,
    )
    if own := [name for name in rows.table.column_names if name.startswith(OWN_COLUMN)]:
        sources = rows.table.filter(is_source).take(np.argsort(events[is_source]))
        cells = (pc.replace_substring(sources[name].fill_null(""), NESTED, "") for name in own)
        columns = zip(own, cells, strict=True)
        corpus = replace(
            corpus, own_columns={n.removeprefix(OWN_COLUMN): c.to_numpy() for n, c in columns}
        )
    if labels is not None and (labels == IGNORED).any():
        corpus = corpus.take(np.flatnonzero(labels != IGNORED)).compact()
        account.left_out["rows with an ignored label"] += len(rows) - len(corpus.text_ids)
        if not len(corpus):
            raise InputError("--ignore-labels leaves no row; list fewer labels")
    is_empty = pc.equal(corpus.texts.strings, "").to_numpy(zero_copy_only=False)
    account.rows += len(rows)
    account.empty_posts += int(is_empty[corpus.text_ids].sum())
    account.replies += len(corpus.text_ids) - len(corpus)
    account.threads += int((corpus.posts.lengths > 1).sum())
    return corpus


def _events(rows: Rows, is_nested: np.ndarray, done: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's event, and each event's id. A nested reply follows its post."""
    posts = np.cumsum(~is_nested) - 1
    if "event_id" in rows:
        named = rows.read("event_id", read_ids, object)[~is_nested][posts]
        if (named == "").any():
            where = rows.where(named == "")
            raise InputError(f"{where} has no event_id; give every row one, or, {_ROW_BY_ROW}")
        # The files of two classes may each number their threads from 1.
        events, _ = pd.factorize(named + "\n" + rows.texts("class") if "class" in rows else named)
        return events, named[np.unique(events, return_index=True)[1]]
    numbers = pa.array(np.arange((~is_nested).sum()) + done + 1).cast(pa.string())
    ids = numbers.to_numpy(zero_copy_only=False)
    if "id" in rows:
        # Only predictions show ids, so only there must they be exact.
        own = rows.texts("id") if "label" in rows else rows.read("id", read_ids, object)
        ids = np.where(own[~is_nested] == "", ids, own[~is_nested])
    return posts, ids


def _labels(rows: Rows, events: np.ndarray, options: TableOptions, account: Account) -> np.ndarray:
    """An event's rows may leave the label blank, but must not disagree."""
    asked = options.asked("rumor_labels"), options.asked("ignore_labels")

    def read(values: list[str]) -> list[int]:
        labels = read_labels(values, *asked)
        meanings = {v: _MEANINGS[n] for v, n in zip(values, labels, strict=True) if n != UNLABELLED}
        account.labels |= {value.replace(NESTED, ""): word for value, word in meanings.items()}
        return labels

    labels = rows.read("label", read, np.int8)
    merged = _first_of_event(labels, UNLABELLED, events)
    if (clash := (labels != UNLABELLED) & (labels != merged[events])).any():
        raise InputError(
            f"{rows.where(clash)} gives its event a second label, but rows with one event_id are "
            f"one thread; {_ROW_BY_ROW}"
        )
    if (merged == UNLABELLED).any() and BLANK.isdisjoint(map(label_key, asked[1])):
        raise InputError(
            f"{rows.where(merged[events] == UNLABELLED)} has no label; label it, or leave such "
            f"rows out with --ignore-labels {','.join([*asked[1], 'blank'])}"
        )
    return np.where(merged == UNLABELLED, IGNORED, merged)


def _first_of_event(values: np.ndarray, blank: Any, events: np.ndarray) -> np.ndarray:
    given = values != blank
    first = np.full(events.max(initial=-1) + 1, blank, values.dtype)
    first[events[given][::-1]] = values[given][::-1]
    return first


def _require_one_kind_of_time(rows: Rows, events: np.ndarray, zoned: np.ndarray) -> None:
    if (clash := (zoned != -1) & (zoned != _first_of_event(zoned, -1, events)[events])).any():
        other = (events == events[clash.argmax()]) & (zoned != -1)
        raise InputError(
            f"{rows.where(other)} and {rows.where(clash)} are in one thread, but mix times with "
            "and without a zone, so their order is unknown; give both a zone such as +08:00, or "
            "pass --time-column none to keep the file's order"
        )


def _sources(
    rows: Rows, events: np.ndarray, ids: np.ndarray, times: np.ndarray, is_nested: np.ndarray
) -> np.ndarray:
    """The post with its thread's id; else a first row with no time; else the oldest."""
    if len(ids) == len(rows):
        return np.ones(len(rows), bool)
    is_first = ~pd.Series(events).duplicated().to_numpy()
    own_ids = pd.Series(rows.texts("id"), dtype=str).str.removesuffix(".0").to_numpy()
    rank = np.select([is_nested, own_ids == ids[events], is_first & np.isnan(times)], [3, 0, 1], 2)
    order = np.lexsort((times, rank, events))
    is_source = np.zeros(len(rows), bool)
    is_source[order[np.diff(events[order], prepend=-1) > 0]] = True
    return is_source
