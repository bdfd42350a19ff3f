"""The files of a zip, a tar or a folder, one at a time and read in place."""

import bz2
import gzip
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from backports import zstd

from rumor_keras.errors import InputError
from rumor_keras.utils.console import progress

MAX_MEMBER_BYTES = 2**30
MAX_UNPACKED_BYTES = 20 * 2**30
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")
_PROGRESS_STEP = 0.005  # updating the bar for every small file would be slow
_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    lzma.LZMAError,
    zstd.ZstdError,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,  # a password, or a method that zipfile lacks
)
# Pushshift packs with a window of 2 GiB, which zstd reads only if it is told to.
_open_zstd = partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31})
_PACKING: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_PACKING |= {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}
_PACKING |= {b"\x28\xb5\x2f\xfd": _open_zstd, b"P*M\x18": _open_zstd}
# Name, unpacked size, a function that opens it, and the share of the archive before it.
_Entry = tuple[str, int, Callable[[], Any], float]


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVE_SUFFIXES)


def unpacker(path: Path) -> Callable[[Any], IO[bytes]] | None:
    """What opens this file if it is compressed, whatever its name."""
    with path.open("rb") as file:
        start = file.read(8)
    return next((unpack for magic, unpack in _PACKING.items() if start.startswith(magic)), None)


def member_names(path: Path) -> Iterator[str]:
    for name, *_ in _entries(path):
        yield name


def members(path: Path, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], bytes]]:
    """The content of each file in whose name (a POSIX path from `/`) `pattern` is found."""
    for name, member in opened(path, pattern.search):
        with damage_named(path):
            content = member.read()
        yield pattern.search(name), content  # type: ignore[misc]


def opened(path: Path, wanted: Callable[[str], object]) -> Iterator[tuple[str, IO[bytes]]]:
    """Each wanted file, open until the next is asked for. Only these count towards the limits."""
    done, unpacked = 0.0, 0
    if path.is_file() and zipfile.is_zipfile(path):  # its sizes are known before it is unpacked
        sizes = [size for name, size, *_ in _entries(path) if wanted(name)]
        check_size(path, max(sizes, default=0), sum(sizes))
    with progress(f"Reading {path.name}", total=1) as advance:
        for name, size, open_member, share in _entries(path):
            if wanted(name):
                check_size(path, size, unpacked := unpacked + size)
                with damage_named(path), open_member() as member:
                    yield name, member
            if share - done > _PROGRESS_STEP:
                advance(share - done)
                done = share


def _entries(path: Path) -> Iterator[_Entry]:
    with damage_named(path):
        walk = _folder if path.is_dir() else _zip if zipfile.is_zipfile(path) else _tar
        for name, size, open_member, share in walk(path):
            # macOS adds `._name` and `.DS_Store` files to archives.
            if not name.rpartition("/")[2].startswith("."):
                yield "/" + name, size, open_member, share


def check_size(path: Path | str, member: int, unpacked: int) -> None:
    if member > MAX_MEMBER_BYTES or unpacked > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path}: unpacks to more than the limit of {MAX_MEMBER_BYTES >> 30} GiB a file and "
            f"{MAX_UNPACKED_BYTES >> 30} GiB in all; unpack it yourself, or pass only the posts"
        )


@contextmanager
def damage_named(path: Path | str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else type(error).__name__
        raise InputError(f"{path}: cut off or damaged ({cause}); get the file again") from None


def folder_files(folder: Path) -> list[Path]:
    return sorted(Path(root, name) for root, _, names in os.walk(folder) for name in names)


def _folder(path: Path) -> Iterator[_Entry]:
    path = path.resolve()
    files = folder_files(path)
    for number, file in enumerate(files):
        name = file.relative_to(path.parent).as_posix()
        yield name, file.stat().st_size, partial(file.open, "rb"), number / len(files)


def _zip(path: Path) -> Iterator[_Entry]:
    with zipfile.ZipFile(path) as archive:
        files = [info for info in archive.infolist() if not info.is_dir()]
        for number, info in enumerate(files):
            name = info.filename.replace("\\", "/")
            yield name, info.file_size, partial(archive.open, info), number / len(files)


def _tar(path: Path) -> Iterator[_Entry]:
    size, unpack = path.stat().st_size, unpacker(path) or nullcontext
    with path.open("rb") as raw, unpack(raw) as plain, tarfile.open(None, "r:", plain) as archive:
        for info in archive:
            check_size(path, 0, info.offset_data + info.size)  # even to skip a file unpacks it
            if info.isfile():
                yield info.name, info.size, partial(archive.extractfile, info), raw.tell() / size
        # tarfile accepts an archive that is cut between two files. Reading on finds the cut.
        if not archive.fileobj or not archive.fileobj.read(2**20):
            raise EOFError("no end marker")
