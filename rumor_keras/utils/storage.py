"""Files that are either whole or absent, whenever the process dies."""

import errno
import hashlib
import json
import os
import re
import shutil
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from rumor_keras.errors import InputError

_PARTIAL = re.compile(r"\.partial-([0-9a-f]{8})-(\d+)-")
# Whether a process on another machine lives cannot be told, so its files are left this long.
_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces `path` only if the block ends well."""
    with _partial(path.parent, path) as partial:
        partial = partial.with_name(f"{partial.name}{path.suffix}")
        try:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An empty folder inside `parent`, which is removed afterwards."""
    with _partial(parent, parent) as folder:
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _partial(folder: Path, shown: Path) -> Iterator[Path]:
    """A new name that tells its process. A full disk is reported for the path `shown`."""
    folder.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(folder.absolute())
    try:
        yield folder / f".partial-{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:12]}"
    except OSError as error:
        ours = error.filename is None or _PARTIAL.search(str(error.filename))
        if ours and error.errno in (
            errno.ENOSPC,
            errno.EDQUOT,
            errno.EFBIG,
            errno.EACCES,
            errno.EROFS,
        ):
            raise OSError(error.errno, os.strerror(error.errno), str(shown)) from None
        raise


@cache
def _clear_abandoned(folder: Path) -> None:
    """Remove what killed processes left. Once a folder, as it may hold thousands of files."""
    for path in folder.glob(".partial-*"):
        if not (owner := _PARTIAL.match(path.name)):
            continue
        import psutil

        with suppress(OSError):
            old = time.time() - path.lstat().st_mtime > _ABANDONED_SECONDS
            if not psutil.pid_exists(int(owner[2])) if owner[1] == _machine() else old:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _machine() -> str:
    return digest(socket.gethostname())[:8]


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


def digest(*parts: Any) -> str:
    """A short, stable name for buffers and JSON values."""
    hasher = hashlib.sha256()
    for part in parts:
        is_buffer = isinstance(part, bytes | memoryview)
        data = part if is_buffer else json.dumps(part, sort_keys=True, default=str).encode()
        hasher.update(hashlib.sha256(data).digest())
    return hasher.hexdigest()[:20]
