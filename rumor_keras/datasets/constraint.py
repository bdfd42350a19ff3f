"""Constraint (Patwa et al., 2021): single posts on COVID-19, with a published split."""

import re
import tempfile
from pathlib import Path

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.errors import InputError
from rumor_keras.utils.archives import members

PART_OF_FILE = {
    "Constraint_Train.csv": "train",
    "Constraint_Val.csv": "validation",
    "english_test_with_labels.csv": "test",
}
LAYOUT = re.compile(f"/({'|'.join(map(re.escape, PART_OF_FILE))})$")


def read(path: Path) -> Corpus:
    files = {match[1]: content for match, content in members(path, LAYOUT)}
    if missing := PART_OF_FILE.keys() - files.keys():
        raise InputError(f"{path}: lacks {', '.join(sorted(missing))}; put it beside the others")
    tables = {part: _table(path, file, files[file]) for file, part in PART_OF_FILE.items()}
    parts = [part for part, table in tables.items() for _ in table.ids]
    return Corpus.from_posts(
        "constraint",
        # Ids restart in each file.
        [f"{part}-{event}" for part, table in tables.items() for event in table.ids],
        events=np.arange(len(parts)),
        texts=[text for table in tables.values() for text in table.post_texts()],
        labels=np.concatenate([table.labels for table in tables.values()]),
        parts=parts,
    )


def _table(path: Path, file: str, content: bytes) -> Corpus:
    """Read as any user's table is, since a spreadsheet may have saved it again."""
    from rumor_keras.tables.reading import read_table  # pandas is slow to import

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        (copy := Path(scratch, file)).write_bytes(content)
        try:
            return read_table(copy, quiet=True)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), f"{path}: {file}")) from None
