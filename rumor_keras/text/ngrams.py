"""Counts of character and word n-grams, made in bulk and named by 64-bit hashes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from rumor_keras.utils.ragged import Ragged

# Saved models hold these hashes: a change here needs a new model format version.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _mix(keys: np.ndarray) -> np.ndarray:
    """SplitMix64's finalizer."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def characters(strings: pa.Array) -> Ragged:
    """Each string's code points."""
    points = np.frombuffer("".join(strings.to_pylist()).encode("utf-32-le"), np.uint32)
    return Ragged.from_lengths(points.astype(np.uint64), pc.utf8_length(strings).to_numpy())


def hash_strings(strings: pa.Array) -> np.ndarray:
    """A hash of each string that is the same on every machine."""
    points = characters(strings)
    terms = _mix(points.values + (points.positions().astype(np.uint64) + 1) * _MULTIPLIER)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
    return np.diff(sums[points.offsets])


def ngram_keys(units: Ragged, size: int) -> Ragged:
    """The hash of every run of `size` units in each row."""
    return next(ngram_keys_by_size(units, size, size))


def ngram_keys_by_size(units: Ragged, smallest: int, largest: int) -> Iterator[Ragged]:
    """`ngram_keys` for each size. Each hash extends that of the run one unit shorter."""
    keys, fits = np.zeros(len(units.values), np.uint64), np.ones(len(units.values), bool)
    values, lengths = units.values + np.uint64(1), units.lengths
    for size in range(1, largest + 1):
        last = values[size - 1 :]
        keys = keys[: len(last)]
        keys += last
        keys *= _MULTIPLIER
        keys ^= keys >> np.uint64(32)
        if size >= smallest:
            yield Ragged.from_lengths(keys[fits[: len(keys)]], np.maximum(lengths - size + 1, 0))
        fits[(units.offsets[1:] - size)[lengths >= size]] = False


def pair_keys(units: Ragged, window: int) -> Ragged:
    """The hash of every two units at most `window` apart in a row, whichever comes first."""
    partners = np.minimum(units.positions(), window)
    pairs = Ragged.from_lengths(np.repeat(np.arange(len(partners)), partners), partners)
    mixed = _mix(units.values)
    keys = mixed[pairs.values] + mixed[pairs.values - pairs.positions() - 1]
    return pairs.with_values(keys).join(units.offsets)


@dataclass(frozen=True, eq=False)
class Counts:
    """`matrix[row, column]` is how often the n-gram `keys[column]` occurs in a document."""

    matrix: sparse.csr_array
    keys: np.ndarray

    @classmethod
    def of(cls, units: Ragged, smallest: int, largest: int) -> "Counts":
        blocks, keys = [], []
        for grams in ngram_keys_by_size(units, smallest, largest):
            encoded = pa.array(grams.values).dictionary_encode()
            blocks.append(
                count_matrix(grams.with_values(encoded.indices.to_numpy()), len(encoded.dictionary))
            )
            keys.append(encoded.dictionary.to_numpy())
        return cls(sparse.hstack(blocks, format="csr"), np.concatenate(keys))

    @classmethod
    def of_single(cls, distinct: np.ndarray, codes: Ragged) -> "Counts":
        """The 1-grams of the units `distinct[codes]`, without making a key for each use of one."""
        each = cls.of(Ragged(distinct, np.arange(len(distinct) + 1)), 1, 1)
        columns = codes.with_values(each.matrix.indices[codes.values])
        return cls(count_matrix(columns, len(each.keys)), each.keys)

    def pooled(self, documents: Ragged) -> "Counts":
        """Add up the rows that each of `documents` lists."""
        return Counts(count_matrix(documents, self.matrix.shape[0]) @ self.matrix, self.keys)


def count_matrix(columns: Ragged, width: int) -> sparse.csr_array:
    """A 1 for each listed column of each row. Repeats add up in any product."""
    index_type = np.int32 if len(columns.values) < 2**31 else np.int64
    ones = np.ones(len(columns.values), np.float32)
    arrays = (ones, columns.values.astype(index_type), columns.offsets.astype(index_type))
    return sparse.csr_array(arrays, shape=(len(columns), width))
