"""Constraint (Patwa et al., 2021): lone posts on COVID-19, with a published split."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.archives import members
from rumor_keras.errors import InputError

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
    rows = [
        (part, row)
        for file, part in PART_OF_FILE.items()
        for row in csv.DictReader(
            io.StringIO(files[file].decode("utf-8-sig", errors="replace"), newline="")
        )
    ]
    kept = [
        (part, row)
        for part, row in rows
        if row.get("label") in ("real", "fake") and row.keys() >= {"id", "tweet"}
    ]
    corpus = Corpus.from_posts(
        "constraint",
        [f"{part}-{row['id']}" for part, row in kept],  # ids restart in each file
        events=np.arange(len(kept)),
        texts=[row["tweet"] for _, row in kept],
        labels=[row["label"] == "fake" for _, row in kept],
        parts=[part for part, _ in kept],
    )
    unreadable = len(rows) - len(kept)
    return replace(corpus, skipped={"unreadable rows": unreadable} if unreadable else {})
