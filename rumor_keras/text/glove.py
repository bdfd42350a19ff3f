"""GloVe (Pennington et al., 2014), fitted on a small vocabulary in whole-matrix steps."""

import numpy as np
from scipy import sparse

from rumor_keras.text.vocabulary import RESERVED
from rumor_keras.utils.ragged import Ragged

_WINDOW = 10
_FULL_WEIGHT_COUNT = 10  # the authors' 100 suits billions of words
_WEIGHT_POWER = 0.75  # the authors' alpha
_STEPS = 25
_LEARNING_RATE = 0.05
_ROWS_A_BLOCK = 512


def cooccurrences(sentences: Ragged, size: int) -> sparse.csr_array:
    """Words `d` places apart in one sentence add `1 / d`."""
    words, rows = sentences.values, sentences.rows()
    counts = sparse.csr_array((size, size), dtype=np.float32)
    for distance in range(1, _WINDOW + 1):
        left, right = words[:-distance], words[distance:]
        pairs = (rows[:-distance] == rows[distance:]) & (left >= RESERVED) & (right >= RESERVED)
        weights = np.full(pairs.sum(), 1 / distance, np.float32)
        counts += sparse.csr_array((weights, (left[pairs], right[pairs])), shape=(size, size))
    return counts + counts.T


def fit_glove(sentences: Ragged, size: int, dimensions: int, seed: int) -> np.ndarray:
    """Minimise `f(X) (w·c + b + b' - log X)²` by Adagrad, and return `w + c`."""
    counts = cooccurrences(sentences, size)
    pairs = Ragged(counts.indices, counts.indptr)
    rows, columns = pairs.rows(), pairs.values
    importance = np.minimum(counts.data / _FULL_WEIGHT_COUNT, 1) ** _WEIGHT_POWER
    targets = np.log(counts.data)

    # Two more columns hold the biases, each facing a constant 1 on the other side.
    shape = (2, size, dimensions + 2)
    vectors = np.random.default_rng(seed).uniform(-0.5, 0.5, shape).astype(np.float32) / dimensions
    words, contexts = vectors
    squares = np.full(shape, 1e-3, np.float32)
    errors = counts.copy()
    for _ in range(_STEPS):
        words[:, -1] = contexts[:, -2] = 1
        for start in range(0, size, _ROWS_A_BLOCK):
            span = slice(*counts.indptr[[start, min(start + _ROWS_A_BLOCK, size)]])
            products = words[start : start + _ROWS_A_BLOCK] @ contexts.T
            errors.data[span] = products[rows[span] - start, columns[span]]
        errors.data = importance * (errors.data - targets)
        gradients = np.stack([errors @ contexts, errors.T @ words])
        squares += gradients**2
        vectors -= _LEARNING_RATE * gradients / np.sqrt(squares)
    return (words + contexts)[:, :dimensions]
