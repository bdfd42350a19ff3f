"""Cached arrays. If a file is damaged or cannot be written, its values are computed again."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from rumor_keras.utils.console import notice
from rumor_keras.utils.folders import cache_home
from rumor_keras.utils.storage import FileInUseError, atomic

Columns = dict[str, pa.Array]
_CHECKSUM_BYTES = 4
_BYTES_A_READ = 2**20


def write_columns(path: Path, columns: Mapping[str, Any]) -> None:
    """Store arrays of any lengths in one Arrow file, and end it with a checksum."""
    batch = _as_batch(columns)
    with atomic(path) as partial:
        with pa.ipc.new_file(str(partial), batch.schema) as writer:
            writer.write_batch(batch)
        checksum = _checksum(partial, partial.stat().st_size)
        with partial.open("ab") as file:
            file.write(checksum)


def read_columns(path: Path) -> Columns:
    """Map the arrays into memory, so that processes share them and hold only what they touch."""
    whole = pa.memory_map(str(path)).read_buffer()
    size = max(whole.size - _CHECKSUM_BYTES, 0)
    if whole[size:].to_pybytes() != _checksum(path, size):
        raise pa.ArrowInvalid(f"{path} is damaged")
    return _from_batch(pa.ipc.open_file(whole[:size]).get_batch(0))


def cached_columns(path: Path, compute: Callable[[], Mapping[str, Any]]) -> Columns:
    with suppress(OSError, pa.ArrowInvalid):
        return read_columns(path)
    columns = compute()
    # Another process may have stored the same columns in the meantime. Use its file, because
    # Windows cannot replace a file that is mapped.
    with suppress(OSError, pa.ArrowInvalid):
        return read_columns(path)
    with if_writable():
        write_columns(path, columns)
        return read_columns(path)
    return _from_batch(_as_batch(columns))


@contextmanager
def if_writable() -> Iterator[None]:
    """Continue without the cache if it is read-only or full, and tell the user once."""
    try:
        yield
    except FileInUseError:
        pass  # another process has stored the same value, and is reading it
    except OSError as error:
        _say_unwritable(cache_home(), error.strerror)


@cache
def _say_unwritable(folder: Path, cause: str | None) -> None:
    notice(
        f"The cache {folder} cannot be written ({cause}), so this work will be done again next "
        "time. Set RUMOR_KERAS_CACHE to another folder."
    )


def _as_batch(columns: Mapping[str, Any]) -> pa.RecordBatch:
    lists = {
        name: pa.LargeListArray.from_arrays([0, len(values)], values)
        for name, values in columns.items()
    }
    return pa.record_batch(lists)


def _from_batch(batch: pa.RecordBatch) -> Columns:
    return {name: batch[name].values for name in batch.schema.names}


def _checksum(path: Path, size: int) -> bytes:
    """The CRC of the first `size` bytes. They are read, not mapped, to keep memory use low."""
    crc = 0
    with path.open("rb") as file:
        for start in range(0, size, _BYTES_A_READ):
            crc = zlib.crc32(file.read(min(_BYTES_A_READ, size - start)), crc)
    return crc.to_bytes(_CHECKSUM_BYTES)
