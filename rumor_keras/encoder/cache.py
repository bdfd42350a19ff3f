"""Encodings on disk, so that no later run encodes the same tokens again."""

import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

_WAIT_SECONDS = 30


class EncodingCache:
    """Vectors by key. If the file is damaged or read-only, the vectors are computed again."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def get(self, keys: Sequence[bytes]) -> dict[bytes, np.ndarray]:
        found: dict[bytes, np.ndarray] = {}
        if self.path.is_file():
            with self._tolerant(), closing(self._connect()) as database:
                for key in keys:
                    query = "SELECT vector, crc FROM encodings WHERE key = ?"
                    vector, crc = database.execute(query, (key,)).fetchone() or (None, None)
                    if isinstance(vector, bytes) and zlib.crc32(key + vector) == crc:
                        found[key] = np.frombuffer(vector, "<f4")
        return found

    def put(self, vectors: Mapping[bytes, np.ndarray]) -> None:
        packed = {key: vector.astype("<f4").tobytes() for key, vector in vectors.items()}
        rows = [(key, vector, zlib.crc32(key + vector)) for key, vector in packed.items()]
        with self._tolerant():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(self._connect()) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS encodings (key BLOB PRIMARY KEY, vector, crc)"
                )
                database.executemany("REPLACE INTO encodings VALUES (?, ?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=_WAIT_SECONDS)

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            try:
                yield
            except sqlite3.OperationalError:  # locked, read-only or full
                pass
            except sqlite3.DatabaseError:
                self.path.unlink()
        except OSError:
            pass
