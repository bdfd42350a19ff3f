"""Where a result goes, so that it replaces neither another corpus's results nor stronger ones."""

import re
from contextlib import suppress
from pathlib import Path

from rumor_keras.datasets.catalog import CATALOG
from rumor_keras.datasets.sample import is_sample
from rumor_keras.errors import InputError
from rumor_keras.reporting.output import Provenance, read_record
from rumor_keras.reproduction.presets import PRESETS
from rumor_keras.utils.console import notice

_MARK_LENGTH = 6


def folder_name(corpus_name: str) -> str:
    if is_sample(corpus_name):
        return "sample"
    if corpus_name in CATALOG:
        return corpus_name
    stem = re.sub(r"[^\w-]+", "-", Path(corpus_name).stem)
    return f"own-{stem}" if stem in CATALOG or is_sample(stem) else stem


def place_result(out: Path, corpus_name: str, target: str, provenance: Provenance) -> Path:
    """The result's path without a suffix. Beside a namesake, the corpus's name gets a mark."""
    folder = out / folder_name(corpus_name)
    # Release 0.1.0 stored no digest. Its results for a public corpus are taken to be of this copy.
    same = {provenance.digest, *[""] * (corpus_name in CATALOG)}
    there = {stored.digest for file in folder.glob("*.json") if (stored := _stored(file))}
    if there - same and not is_sample(corpus_name):
        mark = provenance.digest[:_MARK_LENGTH]
        notice(f"{folder} holds results of other data, which are kept")
        folder = folder.with_name(f"{folder.name}-{mark}")
        provenance.corpus += f" [{mark}]"
    old = _stored(folder / f"{target}.json")
    if old and _is_weaker(provenance, old):
        notice(f"{folder / target}.* has more seeds or longer training, and is kept")
        seeds = len(provenance.seeds)
        return folder / f"{target}-{provenance.preset}-{seeds}-seed{'s' * (seeds != 1)}"
    return folder / target


def _is_weaker(new: Provenance, old: Provenance) -> bool:
    order = list(PRESETS)
    shorter = old.preset in order and order.index(new.preset) < order.index(old.preset)
    return bool(old.seeds) and (shorter or len(new.seeds) < len(old.seeds))


def _stored(file: Path) -> Provenance | None:
    with suppress(InputError, FileNotFoundError):
        return read_record(file).provenance
    return None
