"""Rows of unequal length in two flat arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike


def offsets_of(lengths: ArrayLike) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: ArrayLike) -> Self:
        return cls(values, offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def rows(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def positions(self) -> np.ndarray:
        """Each value's place in its row."""
        return np.arange(len(self.values)) - np.repeat(self.offsets[:-1], self.lengths)

    def with_values(self, values: np.ndarray) -> "Ragged":
        return Ragged(values, self.offsets)

    def take(self, rows: np.ndarray) -> "Ragged":
        # Arrow copies whole rows; NumPy would first build an index as long as the result.
        taken = pa.LargeListArray.from_arrays(self.offsets, self.values).take(rows)
        return Ragged(taken.values.to_numpy(), taken.offsets.to_numpy())

    def keep(self, mask: np.ndarray) -> "Ragged":
        """The values where `mask` is true, in the same rows."""
        return Ragged(self.values[mask], offsets_of(mask)[self.offsets])

    def cut(self, length: int) -> "Ragged":
        """The first `length` values of each row."""
        kept = np.minimum(self.lengths, length)
        if np.array_equal(kept, self.lengths):
            return self
        runs = np.column_stack([kept, self.lengths - kept]).ravel()
        mask = np.repeat(np.tile([True, False], len(self)), runs)
        return Ragged.from_lengths(self.values[mask], kept)

    def join(self, boundaries: np.ndarray) -> "Ragged":
        """Join the rows between each pair of neighbouring `boundaries` into one row."""
        return Ragged(self.values, self.offsets[boundaries])

    def padded(self, width: int | None = None) -> np.ndarray:
        """A matrix, zero-padded on the right to `width` or to the longest row (at least 1)."""
        width = width or int(self.lengths.max(initial=1))
        fitted = self.cut(width)
        matrix = np.zeros((len(self), width), self.values.dtype)
        matrix[np.arange(width) < fitted.lengths[:, None]] = fitted.values
        return matrix
