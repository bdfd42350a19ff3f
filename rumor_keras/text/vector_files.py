"""Names sources of word vectors, and reads only the wanted rows of a pre-trained file."""

import contextlib
import gzip
import mmap
import os
import struct
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rumor_keras.errors import InputError
from rumor_keras.utils.folders import offline

FITTED = {"glove": "GloVe", "fasttext": "fastText"}
GENSIM_PREFIXES = ("glove-", "fasttext-")
_FASTTEXT_MAGIC = 793712314
# Magic, version, twelve settings and one more as a double; then the dictionary's five sizes.
_FASTTEXT_HEADER = struct.Struct("<14id3i2q")
_FASTTEXT_MATRIX = struct.Struct("<?2q")


def describe(source: str) -> str:
    return f"{FITTED[source]}, fitted" if source in FITTED else f"{Path(source).name}, pre-trained"


def has_subwords(source: str) -> bool:
    """Whether the vectors are fastText's."""
    name = Path(source).name.lower()
    return name.startswith("fasttext") or name.endswith((".bin", ".vec", ".vec.gz"))


def locate(source: str) -> Path:
    """A path as it is; a gensim download name, fetched on first use."""
    if (path := Path(source).expanduser()).is_file():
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
    """From GloVe text or `.vec` (either may be gzipped), or from fastText's `.bin`."""
    try:
        return (_from_fasttext if path.suffix.lower() == ".bin" else _from_text)(path, words)
    except (ValueError, OSError, EOFError, zlib.error, struct.error) as error:
        raise InputError(
            f"{path}: not a whole GloVe, .vec or fastText .bin file ({error}); get it again"
        ) from None


def _from_text(path: Path, words: Sequence[str]) -> dict[str, np.ndarray]:
    wanted = {word.encode() for word in words}
    vectors: dict[str, np.ndarray] = {}
    width = 0
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            word, *rest = line.removeprefix(b"\xef\xbb\xbf").split(maxsplit=1) or [b""]
            if not rest or (width and word not in wanted):
                continue
            numbers = rest[0].split()
            if number == 1 and len(numbers) == 1:  # a .vec header: rows and width
                continue
            width = width or len(numbers)
            if len(numbers) < width:
                raise ValueError(f"line {number} has {len(numbers)} of {width} numbers")
            if word in wanted and len(numbers) == width:  # longer: a phrase that starts so
                wanted.remove(word)
                vectors[word.decode()] = np.array(numbers, np.float32)
                if not wanted:
                    break
    return vectors


def _from_fasttext(path: Path, words: Sequence[str]) -> dict[str, np.ndarray]:
    """Every word gets a vector: the mean of its subwords' rows and, if it has one, its own."""
    from gensim.models.fasttext import ft_ngram_hashes

    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        header = _FASTTEXT_HEADER.unpack_from(data)
        buckets, smallest, largest = header[10:13]
        entries, word_count, _, _, pruned = header[15:]
        if header[0] != _FASTTEXT_MAGIC:
            raise ValueError("no fastText header")
        wanted, own_rows = {word.encode() for word in words}, {}
        position = _FASTTEXT_HEADER.size
        for row in range(entries):
            if (end := data.find(b"\0", position)) < 0:
                raise ValueError("its dictionary is cut off")
            if data[position:end] in wanted:
                own_rows[data[position:end].decode()] = [row]
            position = end + 10  # the NUL, a count and a type
        position += 8 * max(pruned, 0)
        quantized, *shape = _FASTTEXT_MATRIX.unpack_from(data, position)
    if quantized:
        raise ValueError("it is quantized")
    matrix = np.memmap(path, "<f4", "r", position + _FASTTEXT_MATRIX.size, tuple(shape))
    vectors = {}
    for word in words:
        hashes = ft_ngram_hashes(word, smallest, largest, buckets) if buckets else []
        if rows := own_rows.get(word, []) + [word_count + bucket for bucket in hashes]:
            vectors[word] = np.asarray(matrix[rows]).mean(axis=0)
    return vectors
