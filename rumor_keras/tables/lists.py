"""Posts in Python's lists. Each item is one event, and nothing is searched for or left out."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc

from rumor_keras.corpus import MAX_POST_CHARACTERS, RUMOR_CLASSES, Corpus, first_too_long
from rumor_keras.errors import InputError
from rumor_keras.tables.labels import classes_and_codes
from rumor_keras.tables.values import strings

_FILE_NAME = re.compile(
    r"(?i)(?!\w+://|www\.)\S+\.(csv|tsv|txt|xlsx?|jsonl?|parquet)(\.(gz|bz2|xz|zst|zip))?"
)


def read_list(posts: Any, labels: Iterable[Any] | None, multiclass: bool) -> Corpus:
    """An item is a text, or a thread: its texts, the source post first."""
    if isinstance(posts, str) and _FILE_NAME.fullmatch(posts):
        raise InputError(f"a string is scored as a post; for a file, pass Path({posts!r})")
    threads = [_items(item) for item in _items(posts)]
    if not all(threads):
        raise InputError("a thread is empty; give its source post, then its replies")
    events = np.repeat(np.arange(len(threads)), list(map(len, threads)))
    cells = [text for thread in threads for text in thread]
    for place, cell in enumerate(cells):
        if not isinstance(cell, str | bytes) and isinstance(cell, Iterable):
            raise InputError(
                f"posts[{events[place]}] holds a {type(cell).__name__}, not text; give texts, "
                "lists of texts or a DataFrame"
            )
    texts = pc.utf8_trim_whitespace(strings(cells))
    classes: tuple[str, ...] = RUMOR_CLASSES
    if labels is not None:
        if len(labels := _items(labels)) != len(threads):
            raise InputError(f"{len(threads):,} posts but {len(labels):,} labels")
        if (too_long := first_too_long(texts)) is not None:
            raise InputError(
                f"posts[{events[too_long]}] is over the limit of {MAX_POST_CHARACTERS:,} "
                "characters; shorten or remove it"
            )
        classes, labels = classes_and_codes(labels, multiclass)
    ids = [str(number + 1) for number in range(len(threads))]
    return Corpus.from_posts(
        "texts", ids, events=events, texts=texts, labels=labels, classes=classes
    )


def _items(value: Any) -> list[Any]:
    if hasattr(value, "__array__") and not isinstance(value, np.ndarray):
        value = np.asarray(value)  # a tensor's items would be tensors
    value = value.tolist() if isinstance(value, np.ndarray) else value
    is_one = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)
