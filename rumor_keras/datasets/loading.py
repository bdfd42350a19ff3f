"""From a name, a path or a DataFrame to a corpus, parsed once."""

import os
import zipfile
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rumor_keras.corpus import (
    MAX_POST_CHARACTERS,
    RUMOR_CLASSES,
    UNLABELLED,
    Corpus,
    first_too_long,
)
from rumor_keras.datasets import twitter
from rumor_keras.datasets.catalog import CATALOG, Entry
from rumor_keras.datasets.download import download
from rumor_keras.datasets.sample import SAMPLES, make_sample
from rumor_keras.errors import InputError
from rumor_keras.tables.labels import IGNORED, read_labels
from rumor_keras.tables.lists import read_list
from rumor_keras.tables.options import TableOptions, in_python
from rumor_keras.utils.archives import folder_files, is_archive, member_names
from rumor_keras.utils.cache import cached_columns
from rumor_keras.utils.console import notice
from rumor_keras.utils.fingerprint import code_digest
from rumor_keras.utils.folders import cache_home, data_home
from rumor_keras.utils.storage import digest

_NAMES_TO_RECOGNISE = 200  # in a packed tar, each name costs the unpacking of its file
_CLASS_OPTIONS = ("rumor_labels", "ignore_labels", "multiclass")
_ROW_BY_ROW = TableOptions(event_id="none", parent="none", replies="none")


def is_table_file(data: Any) -> bool:
    """Whether `data` is the user's own rather than a corpus in a known layout."""
    if isinstance(data, list | tuple):
        if corpus := next((path for path in data if not is_table_file(path)), None):
            raise InputError(f"{corpus}: is a whole corpus; give it alone")
        return True
    if hasattr(data, "columns") or (isinstance(data, str) and data == "-"):
        return True
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"cannot read a {type(data).__name__}; give a name, a path or a DataFrame")
    if data in CATALOG or data in SAMPLES:
        return False
    if not (path := Path(data).expanduser()).exists():
        names = ", ".join([*CATALOG, *SAMPLES])
        raise InputError(f"{data}: no such file, folder or corpus; give a path or one of {names}")
    return not ((path.is_dir() or is_archive(path)) and _recognise(path))


def load_corpus(data: Any, options: TableOptions | None = None, labelled: bool = True) -> Corpus:
    """Read a public corpus or your own posts. How a table was read goes to standard error.

    Args:
        data: A corpus name (downloaded on first use), `sample`, a DataFrame, the path of a table,
            folder or archive, or a list of such paths, as for a file for each class.
        options: A `TableOptions`, for columns and labels that have no usual names. Of a public
            corpus, `rumor_labels` and `ignore_labels` make fewer classes.
        labelled: With `False`, a table's labels are not needed and not read.

    >>> corpus = load_corpus("sample")
    >>> len(corpus), int(corpus.labels.sum())
    (240, 120)
    """
    if isinstance(data, list | tuple) and len(data) <= 1:
        if not data:
            raise InputError("no data; give a corpus name or a path")
        (data,) = data
    if not isinstance(data, Corpus) and is_table_file(data):
        from rumor_keras.tables.reading import read_table  # pandas is slow to import

        return read_table(data, options, labelled)
    options = options or TableOptions()
    if not isinstance(data, Corpus):
        options.refuse(f"{data}: is a whole corpus, not a table", but=_CLASS_OPTIONS)
        return _with_fewer_classes(_whole_corpus(data), options)
    try:
        options.refuse(f"{data.name}: has been read already", but=_CLASS_OPTIONS)
        return _with_fewer_classes(data, options)
    except InputError as error:
        raise InputError(in_python(str(error))) from None


def load_posts(
    posts: Any, labels: Any = None, *, threads: bool = True, multiclass: bool = False
) -> Corpus:
    """Posts that a program holds. No item of a list and no row of a DataFrame is lost.

    Args:
        posts: One text, a list of texts or of threads (each a list of texts, the source post
            first), a DataFrame, a corpus or a `Path`.
        labels: One for each item of a list. `True` and 1 mean rumor.
        threads: With `False`, each row of a DataFrame is an event, whatever thread it is in.
        multiclass: Each label is a class of its own.

    >>> load_posts(["A hoax", ["Open today", "Thanks"]], [True, False])
    Corpus('texts', 2 events, 3 posts)
    """
    if not isinstance(posts, Corpus | os.PathLike) and not hasattr(posts, "columns"):
        return read_list(posts, labels, multiclass)
    if labels is not None:
        raise InputError("labels go with a list of posts; a table brings its own label column")
    apart = not threads and hasattr(posts, "columns")
    return load_corpus(posts, _ROW_BY_ROW if apart else None, labelled=False)


def reading_report(corpus: Corpus) -> str:
    """One line with the numbers of events that were expected, found and skipped."""
    entry = CATALOG.get(corpus.name)
    expected = f"expected {entry.expected_events:,} events, " if entry else ""
    skipped = ", ".join(f"{reason}: {count:,}" for reason, count in corpus.skipped.items())
    report = (
        f"{corpus.name}: {expected}found {len(corpus):,} events with {len(corpus.text_ids):,} "
        f"posts, skipped {skipped or 'nothing'}"
    )
    if entry and entry.digest and entry.digest != corpus.digest:
        lacks = entry.reference_lacks
        report += "; these posts differ from the copy behind the reference results"
        report += f", which lacks {lacks}; a whole copy always differs" * bool(lacks)
    return report


def _whole_corpus(data: Any) -> Corpus:
    if isinstance(data, str) and data in SAMPLES:
        return make_sample(SAMPLES[data])
    if isinstance(data, str) and data in CATALOG:
        entry = CATALOG[data]
        return _read(entry, entry.find() or download(entry))
    entry, *others = _recognise(path := Path(data).expanduser())
    if others:
        raise InputError(
            f"{path}: holds both {entry.name} and {others[0].name}; give the folder of one, or "
            f"put this in {data_home()} and give the name of one"
        )
    return _read(entry, path)


def _with_fewer_classes(corpus: Corpus, options: TableOptions) -> Corpus:
    rumors, ignored = options.asked("rumor_labels"), options.asked("ignore_labels")
    if not (rumors or ignored):
        return corpus
    if corpus.classes == RUMOR_CLASSES:
        options.refuse(f"{corpus.name}: has only rumors and non-rumors", but=["multiclass"])
    try:
        classes, codes = read_labels(corpus.classes, options, corpus.classes)
    except InputError as error:
        raise InputError(f"{corpus.name}: {error}") from None
    labels = np.array([*codes, UNLABELLED], np.int8)[corpus.labels]
    # Results must not pass for those of the whole corpus.
    changes = [*(f"{label} as rumor" for label in rumors), *(f"no {label}" for label in ignored)]
    name = ", ".join([corpus.name, *changes])
    left_out = Counter({"events with an ignored label": int((labels == IGNORED).sum())})
    skipped = corpus.skipped | +left_out
    corpus = replace(corpus, name=name, classes=classes, labels=labels, skipped=skipped)
    return corpus.take(np.flatnonzero(labels != IGNORED))


def _recognise(path: Path) -> list[Entry]:
    """The public corpus whose file layout the path has, or those that share its download."""
    is_tar = path.is_file() and not zipfile.is_zipfile(path)
    could_tell = (n for n in member_names(path) if n.lower().endswith((".json", ".txt", ".csv")))
    names = list(islice(could_tell, _NAMES_TO_RECOGNISE if is_tar else None))
    layouts = [(entry.layout or entry.reader.LAYOUT, entry) for entry in CATALOG.values()]
    first = next((e for name in names for layout, e in layouts if layout.search(name)), None)
    alike = [(layout, e) for layout, e in layouts if first and e.file == first.file]
    return [entry for layout, entry in alike if any(map(layout.search, names))]


def _read(entry: Entry, path: Path) -> Corpus:
    files = folder_files(path) if path.is_dir() else [path]
    files += twitter.more_files(path, entry.name) if entry.reader is twitter else []
    stamps = [
        (str(file), (s := file.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for file in files
    ]
    key = digest(str(path.resolve()), stamps, code_digest(entry.reader.__name__))
    stored = cache_home() / "corpora" / f"{entry.name}-{key}.arrow"
    columns = cached_columns(stored, partial(_parse, entry, path))
    pa.default_memory_pool().release_unused()  # or training starts with the parser's memory
    return Corpus.from_columns(columns, cache_home() / "tokens")


def _parse(entry: Entry, path: Path) -> dict[str, Any]:
    corpus = entry.read(path)
    if not len(corpus):
        layout = getattr(entry.reader, "LAYOUT_IN_WORDS", reading_report(corpus))
        raise InputError(f"{path}: holds no labelled event ({layout})")
    if first_too_long(corpus.texts.strings) is not None:
        raise InputError(
            f"{path}: has a post of over {MAX_POST_CHARACTERS:,} characters, which {entry.name} "
            "has not; get the file again"
        )
    notice(reading_report(corpus))
    return corpus.to_columns()
