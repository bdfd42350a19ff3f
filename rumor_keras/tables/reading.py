"""From a user's table to a corpus. Rows with one `event_id` are one event."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rumor_keras.corpus import MAX_POST_CHARACTERS, UNLABELLED, Corpus
from rumor_keras.errors import InputError
from rumor_keras.tables.formats import open_grid, source_name
from rumor_keras.tables.grid import Grid, batched
from rumor_keras.tables.options import TableOptions, find_columns, require_columns
from rumor_keras.tables.times import read_times
from rumor_keras.tables.values import CellError, read_followers, read_ids, read_labels
from rumor_keras.utils.console import notice

_BLOCKS_A_CHUNK = 10
_FILE_NAME = re.compile(r"\S+\.(csv|tsv|xlsx?|jsonl|parquet)", re.IGNORECASE)


def read_table(source: Any, options: TableOptions | None = None, labelled: bool = True) -> Corpus:
    """Read a path, `-` or a DataFrame whole."""
    (corpus,) = _corpora(source, options or TableOptions(), labelled, in_chunks=False)
    return corpus


def read_in_chunks(source: Any, options: TableOptions) -> Iterator[Corpus]:
    """Unlabelled events in input order. Lone posts stream; a thread's rows may lie anywhere."""
    return _corpora(source, options, labelled=False, in_chunks=True)


def read_texts(texts: Any, labels: Sequence[Any] | None = None) -> Corpus:
    if isinstance(texts, str):
        if _FILE_NAME.fullmatch(texts):
            raise InputError(f"a string is scored as a post; for a file, pass Path({texts!r})")
        texts = [texts]
    columns = {"text": list(texts)} | ({} if labels is None else {"label": list(labels)})
    if labels is not None and len(columns["label"]) != len(columns["text"]):
        raise InputError(f"{len(columns['text'])} posts but {len(columns['label'])} labels")
    # With an id, a row whose text is empty is not an empty row.
    columns["id"] = list(range(1, len(columns["text"]) + 1))
    return read_table(pd.DataFrame(columns, dtype=object), labelled=labels is not None)


def _corpora(
    source: Any, options: TableOptions, labelled: bool, in_chunks: bool
) -> Iterator[Corpus]:
    def header_score(cells: Sequence[str]) -> int:
        places = find_columns(cells, options)
        return len(places) if "text" in places else 0

    name = source_name(source)
    with open_grid(source, header_score, options.encoding, plain_lines=not labelled) as grid:
        places = require_columns(grid.header, options, ["text", "label"] if labelled else ["text"])
        threads = "event_id" in places
        if threads:
            places.pop("post_id", None)
        if not labelled:  # what cannot change a score is not read, and so cannot fail
            used = ("text", "event_id", "time", "followers") if threads else ("text", "post_id")
            places = {role: place for role, place in places.items() if role in used}
        chunks = _chunks(grid, places)
        if threads or not in_chunks:
            chunks = iter([pa.concat_tables(chunks)])
        done = 0
        for chunk in chunks:
            if labelled and not len(chunk):
                raise InputError("has a header but no rows; add labelled posts")
            yield _corpus(name, chunk, options, done)
            done += len(chunk)


def _chunks(grid: Grid, places: dict[str, int]) -> Iterator[pa.Table]:
    """`line` and the columns by role. There is always at least one chunk."""
    schema = pa.schema({"line": pa.int64()} | dict.fromkeys(places, pa.large_string()))

    def table(block: tuple[list[int], list[list[str]]]) -> pa.Table:
        lines, columns = block
        lengths = list(map(len, columns[[*places].index("text")]))
        if max(lengths, default=0) > MAX_POST_CHARACTERS:
            raise InputError(
                f"the post in line {lines[lengths.index(max(lengths))]} is over the limit of "
                f"{MAX_POST_CHARACTERS:,} characters; shorten or remove it"
            )
        return pa.table([lines, *columns], schema=schema)

    tables = filter(len, map(table, grid.read([*places.values()])))
    chunks = map(pa.concat_tables, batched(tables, _BLOCKS_A_CHUNK))
    yield next(chunks, schema.empty_table())
    yield from chunks


def _corpus(name: str, table: pa.Table, options: TableOptions, done: int) -> Corpus:
    lines = table["line"].to_numpy()

    def column(role: str, read: Callable[[list[str]], Sequence[Any]], dtype: Any) -> Any:
        """Each distinct value is read once."""
        if role not in table.column_names:
            return None
        encoded = table[role].combine_chunks().dictionary_encode()
        try:
            values = np.array(read(encoded.dictionary.to_pylist()), dtype)
        except CellError as error:
            line = lines[table[role].index(error.value).as_py()]
            raise InputError(f"{error.value[:40]!r} in line {line} {error}") from None
        return values[encoded.indices.to_numpy()]

    def announced_labels(values: list[str]) -> list[int]:
        labels = read_labels(values, options.rumor_labels)
        pairs = sorted(zip(values, labels, strict=True))[:20]
        meanings = [f"{v!r} = {'rumor' if label else 'non-rumor'}" for v, label in pairs if v]
        notice(f"Labels: {', '.join(meanings)}")
        return labels

    if (event_ids := column("event_id", read_ids, object)) is not None:
        if (blank := event_ids == "").any():
            raise InputError(f"line {lines[blank][0]} has no event_id; give every row one")
        events, ids = pd.factorize(event_ids)
    else:
        events = np.arange(len(table))
        ids = pa.array(events + done + 1).cast(pa.string()).to_numpy(zero_copy_only=False)
        # Only predictions show ids, so only there must they be exact.
        own = column("post_id", list if "label" in table.column_names else read_ids, object)
        ids = ids if own is None else np.where(own == "", ids, own)

    labels = column("label", announced_labels, np.int8)
    if labels is not None:
        labels = _per_event("label", labels, UNLABELLED, events, lines)
        if (unlabelled := (labels == UNLABELLED)[events]).any():
            raise InputError(f"line {lines[unlabelled][0]} has no label; label or remove it")
    topics = column("topic", list, object)
    return Corpus.from_posts(
        name,
        ids,
        events=events,
        texts=table["text"],
        times=column("time", partial(read_times, date_order=options.date_order), float),
        followers=column("followers", read_followers, float),
        labels=labels,
        topics=None if topics is None else _per_event("topic", topics, "", events, lines),
    )


def _per_event(
    role: str, values: np.ndarray, blank: Any, events: np.ndarray, lines: np.ndarray
) -> np.ndarray:
    """An event's rows may leave a value blank, but must not disagree."""
    given = values != blank
    merged = np.full(events.max(initial=-1) + 1, blank, values.dtype)
    merged[events[given][::-1]] = values[given][::-1]
    if (clash := given & (values != merged[events])).any():
        raise InputError(
            f"line {lines[clash][0]} gives its event a second {role}; rows with one event_id "
            f"are one thread and share a {role}"
        )
    return merged
