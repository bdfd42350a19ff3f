"""From a name, a path or a DataFrame to a corpus, parsed once."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.archives import folder_files, is_archive, member_names
from rumor_keras.datasets.catalog import CATALOG, Entry
from rumor_keras.datasets.download import download
from rumor_keras.datasets.sample import SAMPLES, make_sample
from rumor_keras.errors import InputError
from rumor_keras.utils.console import notice
from rumor_keras.utils.fingerprint import code_digest
from rumor_keras.utils.folders import cache_home
from rumor_keras.utils.storage import cached_columns, digest

if TYPE_CHECKING:
    from rumor_keras.tables.options import TableOptions


def is_table_file(data: str | os.PathLike[str]) -> bool:
    """Whether `data` is a file of the user's own rather than a corpus in a known layout."""
    if data in CATALOG or data in SAMPLES:
        return False
    path = Path(data).expanduser()
    if data != "-" and not path.exists():
        names = ", ".join([*CATALOG, *SAMPLES])
        raise InputError(f"{data}: no such file, folder or corpus; give a path or one of {names}")
    return not (path.is_dir() or is_archive(path))


def load_corpus(data: Any, options: "TableOptions | None" = None, labelled: bool = True) -> Corpus:
    """Read a corpus name, `sample`, the path of a corpus or table, or a DataFrame.

    A named corpus is downloaded on first use. `options` names a table's columns and labels.
    With `labelled=False`, a table's labels are not needed and not read.
    """
    if isinstance(data, Corpus):
        return data
    if not isinstance(data, str | os.PathLike) or is_table_file(data):
        from rumor_keras.tables.reading import read_table  # pandas is slow to import

        return read_table(data, options, labelled)
    if isinstance(data, str) and data in SAMPLES:
        return make_sample(SAMPLES[data])
    if isinstance(data, str) and data in CATALOG:
        entry = CATALOG[data]
        return _read(entry, entry.find() or download(entry))
    path = Path(data).expanduser()
    return _read(_recognise(path), path)


def load_posts(posts: Any, labels: Sequence[Any] | None = None) -> Corpus:
    """Posts to score: one text, a list of texts, a DataFrame, a corpus or a `Path`."""
    if isinstance(posts, Corpus | os.PathLike) or hasattr(posts, "columns"):
        if labels is not None:
            raise InputError("labels go with a list of posts; a table brings its own label column")
        return load_corpus(posts, labelled=False)
    from rumor_keras.tables.reading import read_texts

    return read_texts(posts, labels)


def reading_report(corpus: Corpus) -> str:
    """Expected, found and skipped, in a line."""
    entry = CATALOG.get(corpus.name)
    expected = f"expected {entry.expected_events:,} events, " if entry else ""
    skipped = ", ".join(f"{reason}: {count:,}" for reason, count in corpus.skipped.items())
    report = (
        f"{corpus.name}: {expected}found {len(corpus):,} events with {len(corpus.text_ids):,} "
        f"posts, skipped {skipped or 'nothing'}"
    )
    if entry and entry.digest and entry.digest != corpus.digest:
        report += "; these posts differ from the copy behind the reference results"
    return report


def _recognise(path: Path) -> Entry:
    for name in member_names(path):
        for entry in CATALOG.values():
            if entry.reader.LAYOUT.search(name):
                return entry
    raise InputError(
        f"{path}: not laid out like any of {', '.join(CATALOG)}; for posts of your own, "
        "give the table file itself, unpacked"
    )


def _read(entry: Entry, path: Path) -> Corpus:
    files: Sequence[Path] = folder_files(path) if path.is_dir() else [path]
    stamps = [
        (str(file), (s := file.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for file in files
    ]
    key = digest(str(path.resolve()), stamps, code_digest(entry.reader.__name__))
    stored = cache_home() / "corpora" / f"{entry.name}-{key}.arrow"
    columns = cached_columns(stored, partial(_parse, entry, path))
    return Corpus.from_columns(columns, cache_home() / "tokens")


def _parse(entry: Entry, path: Path) -> dict[str, Any]:
    corpus = entry.reader.read(path)
    if not len(corpus):
        raise InputError(f"{path}: holds no labelled event ({reading_report(corpus)})")
    notice(reading_report(corpus))
    return corpus.to_columns()
