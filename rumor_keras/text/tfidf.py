"""TF-IDF over hashed n-grams: scikit-learn's smooth IDF, sublinear counts and unit rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from rumor_keras.text.ngrams import Counts
from rumor_keras.utils.packing import pack, unpack
from rumor_keras.utils.ragged import offsets_of


@dataclass(frozen=True, eq=False)
class Tfidf:
    """The known n-grams, commonest first, and the weight of each."""

    keys: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(
        cls, counts: Counts, min_documents: int = 1, size: int | None = None, idf_power: float = 1.0
    ) -> Self:
        frequencies = np.bincount(counts.matrix.indices, minlength=len(counts.keys))
        known = np.flatnonzero(frequencies >= min_documents)
        # Ordered by what the fitted documents alone decide.
        ranked = known[np.lexsort((counts.keys[known], -frequencies[known]))][:size]
        return cls.of(counts.keys[ranked], frequencies[ranked], counts.matrix.shape[0], idf_power)

    @classmethod
    def of(
        cls, keys: np.ndarray, frequencies: np.ndarray, documents: int, idf_power: float
    ) -> Self:
        """From the number of the `documents` that hold each n-gram."""
        idf = np.log((1 + documents) / (1 + frequencies)) + 1
        return cls(keys, (idf**idf_power).astype(np.float32))

    def __len__(self) -> int:
        return len(self.keys)

    def counts(self, counts: Counts) -> sparse.csr_array:
        """The counts of the known n-grams, in this vocabulary's columns."""
        places = pc.index_in(counts.keys, value_set=pa.array(self.keys)).fill_null(-1).to_numpy()
        # Through columns and back: two counting sorts, which are quicker than sorting each row.
        known = np.flatnonzero(places >= 0)
        known = known[np.argsort(places[known])]
        by_column = counts.matrix.tocsc()[:, known]
        sizes = np.zeros(len(self), by_column.indptr.dtype)
        sizes[places[known]] = np.diff(by_column.indptr)
        arrays = (by_column.data, by_column.indices, offsets_of(sizes).astype(sizes.dtype))
        return sparse.csc_array(arrays, shape=(counts.matrix.shape[0], len(self))).tocsr()

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        data = (1 + np.log(counts.data)) * self.weights[counts.indices]
        matrix = sparse.csr_array((data, counts.indices, counts.indptr), shape=counts.shape)
        lengths = np.sqrt(matrix.power(2).sum(axis=1))
        matrix.data /= np.repeat(np.maximum(lengths, 1e-12), np.diff(matrix.indptr))
        return matrix

    def transform(self, counts: Counts) -> sparse.csr_array:
        return self.weigh(self.counts(counts))

    def emphasising(self, counts: sparse.csr_array, labels: np.ndarray) -> "Tfidf":
        """Weigh up the n-grams that lean to one class, by the root of their naive Bayes ratio."""
        others, rumors = (
            1 + np.bincount(counts[labels == label].indices, minlength=len(self))
            for label in (0, 1)
        )
        leaning = np.abs(np.log(rumors / rumors.sum()) - np.log(others / others.sum()))
        return Tfidf(self.keys, (self.weights * np.sqrt(leaning)).astype(np.float32))

    def to_json(self) -> dict[str, str]:
        return {"keys": pack(self.keys, ">u8"), "weights": pack(self.weights)}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        return cls(unpack(state["keys"], ">u8"), unpack(state["weights"]))
