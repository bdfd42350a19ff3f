"""Atomic writes: a file is either complete or absent, even if the process is killed."""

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
# We cannot tell whether a process on another machine is alive, so its files stay this long.
_ABANDONED_SECONDS = 24 * 3600
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS)
_RETRY_SECONDS = (0.05, 0.2, 0.5)


class FileInUseError(PermissionError):
    """Windows refused to replace a file, because a program has it open or mapped."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces `path` only if the block raises no error."""
    with _partial(path.parent, path) as partial:
        partial = partial.with_name(f"{partial.name}{path.suffix}")
        try:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            _replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def _replace(new: Path, path: Path) -> None:
    """On Windows, wait a moment for a reader or a virus scanner to close the file."""
    for seconds in (0, *_RETRY_SECONDS):
        time.sleep(seconds)
        try:
            new.replace(path)
            return
        except PermissionError as error:
            if not hasattr(error, "winerror"):
                raise
    problem = "is read-only or open in another program; close it and try again"
    raise FileInUseError(errno.EACCES, problem, str(path))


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
    """A temporary name that includes this process's id. A disk error names the path `shown`."""
    folder.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(folder.absolute())
    try:
        yield folder / f".partial-{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:12]}"
    except OSError as error:
        ours = error.filename is None or _PARTIAL.search(str(error.filename))
        if ours and error.errno in _DISK_ERRORS:
            raise OSError(error.errno, os.strerror(error.errno), str(shown)) from None
        raise


@cache
def _clear_abandoned(folder: Path) -> None:
    """Remove the files of killed processes. This runs once per folder, which may be large."""
    for path in folder.glob(".partial-*"):
        if not (owner := _PARTIAL.match(path.name)):
            continue
        import psutil

        with suppress(OSError):
            old = time.time() - path.lstat().st_mtime > _ABANDONED_SECONDS
            abandoned = not psutil.pid_exists(int(owner[2])) if owner[1] == _machine() else old
            if abandoned:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _machine() -> str:
    return digest(socket.gethostname())[:8]


def require_writable_folder(folder: Path, purpose: str) -> None:
    """Call this before long work, so that a bad destination does not waste it."""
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
