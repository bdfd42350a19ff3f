"""Names sources of word vectors, and reads only the wanted rows of a pre-trained file."""

import contextlib
import gzip
import io
import mmap
import os
import re
import struct
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from rumor_keras.errors import InputError
from rumor_keras.utils.folders import cache_home, offline

FITTED = {"glove": "GloVe", "fasttext": "fastText"}
GENSIM_PREFIXES = ("glove-", "fasttext-")
MAX_UNPACKED_BYTES = 20 * 2**30
_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_MAX_LINE_BYTES = 2**20
_TEXT_ROW = re.compile(rb"\s*\S+\s[-+.\deE \t\r]{3,}(\n|\Z)")
_NO_VECTORS = re.compile(r"(?i)/$|(^|/)(\.|readme|licen[cs]e|meta\.json)")
# Magic, version, twelve settings and one more as a double; then the dictionary's five sizes.
_FASTTEXT_HEADER = struct.Struct("<14id3i2q")
_FASTTEXT_MATRIX = struct.Struct("<?2q")


def describe(source: str) -> str:
    return f"{FITTED[source]}, fitted" if source in FITTED else f"{Path(source).name}, pre-trained"


def has_subwords(source: str) -> bool:
    """Whether the name is like fastText's. A saved model asks too, when the file may be gone."""
    name = Path(source).name.lower()
    return bool(re.search(r"^fasttext|\.(bin|vec)(\.gz|\.zip)?$|subword\.zip$", name))


def locate(source: str) -> Path:
    """A path as it is; a gensim download name, fetched on first use.

    A file inside a zip archive is named like `glove.6B.zip/glove.6B.50d.txt`.
    """
    path = Path(source).expanduser()
    if _split(path)[0].is_file():
        return path
    if not source.startswith(GENSIM_PREFIXES) or path.suffix:
        raise InputError(
            f"{source}: no such vector file; give a path, glove, fasttext, or a gensim name "
            "such as glove-twitter-200"
        )
    home = Path(os.environ.get("GENSIM_DATA_DIR", "~/gensim-data")).expanduser()
    if (path := home / source / f"{source}.gz").is_file():
        return path
    if offline():
        raise InputError(f"{source} is not at {path}, and RUMOR_KERAS_OFFLINE forbids downloads")
    from gensim import downloader

    try:
        with contextlib.redirect_stdout(sys.stderr):  # gensim's progress bar
            return Path(downloader.load(source, return_path=True))
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{source}: download failed ({cause}); save it as {path}") from None


def read_vectors(path: Path, words: Sequence[str]) -> dict[str, np.ndarray]:
    """From GloVe text, `.vec`, or fastText's or word2vec's binary; any may be in gzip or zip."""
    with _faults_named(path), _opened(path) as file:
        start = file.read(4096)
        file.seek(0)
        if start.startswith(_FASTTEXT_MAGIC):
            with _on_disk(file) as plain:
                return _from_fasttext(plain, words)
        sizes, _, rows = start.partition(b"\n")
        # Both formats start with their sizes, but only the text format continues with digits.
        if re.fullmatch(rb"\d+ \d+\s*", sizes) and not _TEXT_ROW.match(rows):
            return _from_word2vec(file, words)
        return _from_text(file, words)


@contextlib.contextmanager
def _faults_named(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, struct.error) as error:
        raise InputError(f"{path}: not a whole vector file ({error}); get it again") from None
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"{path}: not a whole GloVe, .vec, fastText or word2vec file ({str(error)[:80]}); "
            "give one of these, as it is or in gzip or zip"
        ) from None


def _split(source: str | Path) -> tuple[Path, str]:
    """The file on disk and, if the path goes on into a zip archive, the name inside it."""
    path = Path(source).expanduser()
    file = next((p for p in path.parents if p.suffix.lower() == ".zip" and p.is_file()), path)
    return file, "" if file == path else path.relative_to(file).as_posix()


@contextlib.contextmanager
def _opened(source: Path) -> Iterator[Any]:
    path, member = _split(source)
    with contextlib.ExitStack() as stack:
        file: Any = stack.enter_context(path.open("rb"))
        if file.peek(4).startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(file))
            file = stack.enter_context(archive.open(_member(archive, path, member)))
        if file.peek(2).startswith(b"\x1f\x8b"):
            file = stack.enter_context(gzip.open(file))
        yield file


def _member(archive: zipfile.ZipFile, path: Path, asked: str) -> str:
    names = [name for name in archive.namelist() if not _NO_VECTORS.search(name)]
    if asked in names or (not asked and len(names) == 1):
        return asked or names[0]
    if not names:
        raise ValueError("the archive holds no vectors")
    raise InputError(f"{path}: holds {', '.join(names[:12])}; name one, as in {path / names[0]}")


@contextlib.contextmanager
def _on_disk(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """fastText's matrix needs random access, so a compressed file is unpacked temporarily."""
    if isinstance(file, io.BufferedReader):
        yield file
        return
    cache_home().mkdir(parents=True, exist_ok=True)  # the usual scratch folder may be in memory
    with tempfile.TemporaryFile(dir=cache_home()) as copy:
        while copy.write(file.read(2**24)):
            if copy.tell() > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
        copy.flush()
        yield copy


def _from_word2vec(file: IO[bytes], words: Sequence[str]) -> dict[str, np.ndarray]:
    """After the sizes, each row is a word, a space and its numbers as 32-bit floats."""
    rows, width = map(int, file.readline().split())
    wanted, vectors = {word.encode() for word in words}, {}
    block, start = b"", 0
    for row in range(rows):
        if len(block) - start < 4 * width + 4096:
            block, start = block[start:] + file.read(_MAX_LINE_BYTES), 0
        space = block.find(b" ", start)
        if space < 0 or space + 1 + 4 * width > len(block):
            raise EOFError(f"it ends at word {row + 1:,} of {rows:,}")
        word, start = block[start:space].lstrip(b"\n"), space + 1 + 4 * width
        if word in wanted:
            wanted.remove(word)
            vectors[word.decode()] = np.frombuffer(block, "<f4", width, space + 1).copy()
            if not wanted:
                break
    return vectors


def _from_text(file: IO[bytes], words: Sequence[str]) -> dict[str, np.ndarray]:
    wanted = {word.encode() for word in words}
    vectors: dict[str, np.ndarray] = {}
    width = 0
    for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), 1):
        word, *rest = line.removeprefix(b"\xef\xbb\xbf").split(maxsplit=1) or [b""]
        if not rest or (width and word not in wanted):
            continue
        numbers = rest[0].split()
        if number == 1 and len(numbers) == 1:  # a .vec header: rows and width
            continue
        width = width or len(np.array(numbers, np.float32))  # fails at once on any other file
        if len(numbers) < width:
            raise EOFError(f"line {number} has {len(numbers)} of {width} numbers")
        if word in wanted and len(numbers) == width:  # longer: a phrase that starts so
            wanted.remove(word)
            vectors[word.decode()] = np.array(numbers, np.float32)
            if not wanted:
                break
    return vectors


def _from_fasttext(file: IO[bytes], words: Sequence[str]) -> dict[str, np.ndarray]:
    """Every word gets a vector: the mean of its subwords' rows and, if it has one, its own."""
    from gensim.models.fasttext import ft_ngram_hashes

    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        header = _FASTTEXT_HEADER.unpack_from(data)
        buckets, smallest, largest = header[10:13]
        entries, word_count, _, _, pruned = header[15:]
        wanted, own_rows = {word.encode() for word in words}, {}
        position = _FASTTEXT_HEADER.size
        for row in range(entries):
            if (end := data.find(b"\0", position)) < 0:
                raise EOFError("its dictionary is cut off")
            if data[position:end] in wanted:
                own_rows[data[position:end].decode()] = [row]
            position = end + 10  # the NUL, a count and a type
        position += 8 * max(pruned, 0)
        quantized, *shape = _FASTTEXT_MATRIX.unpack_from(data, position)
    if quantized:
        raise ValueError("it is quantized")
    matrix = np.memmap(file, "<f4", "r", position + _FASTTEXT_MATRIX.size, tuple(shape))
    vectors = {}
    for word in words:
        hashes = ft_ngram_hashes(word, smallest, largest, buckets) if buckets else []
        if rows := own_rows.get(word, []) + [word_count + bucket for bucket in hashes]:
            vectors[word] = np.asarray(matrix[rows]).mean(axis=0)
    return vectors
