"""Files that are either whole or absent, whenever the process dies."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from rumor_keras.errors import InputError

Columns = dict[str, pa.Array]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def require_writable_folder(folder: Path, purpose: str) -> None:
    """Checked before long work, so that none is lost to a bad destination."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing}: is a file; give a folder for the {purpose}")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{existing}: cannot be written to; choose another folder")


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=indent) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_columns(path: Path, columns: Mapping[str, Any]) -> None:
    """Store arrays of any lengths in one Arrow file."""
    lists = {
        name: pa.LargeListArray.from_arrays([0, len(values)], values)
        for name, values in columns.items()
    }
    batch = pa.record_batch(lists)
    with atomic(path) as partial, pa.ipc.new_file(str(partial), batch.schema) as writer:
        writer.write_batch(batch)


def read_columns(path: Path) -> Columns:
    """Map the arrays into memory, so that processes share them and load only what they touch."""
    batch = pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)
    return {name: batch[name].values for name in batch.schema.names}


def cached_columns(path: Path, compute: Callable[[], Mapping[str, Any]]) -> Columns:
    try:
        return read_columns(path)
    except (OSError, pa.ArrowInvalid):
        pass
    write_columns(path, compute())
    return read_columns(path)


def digest(*parts: Any) -> str:
    """A short, stable name for buffers and JSON values."""
    hasher = hashlib.sha256()
    for part in parts:
        is_buffer = isinstance(part, bytes | memoryview)
        data = part if is_buffer else json.dumps(part, sort_keys=True, default=str).encode()
        hasher.update(hashlib.sha256(data).digest())
    return hasher.hexdigest()[:20]
