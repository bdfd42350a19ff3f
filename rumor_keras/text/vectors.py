"""The starting values of an embedding: fitted on the training part, or pre-trained."""

from typing import NamedTuple

import numpy as np

from rumor_keras.errors import InputError
from rumor_keras.text.glove import fit_glove
from rumor_keras.text.tokens import Tokens
from rumor_keras.text.vector_files import FITTED, locate, read_vectors
from rumor_keras.text.vocabulary import PADDING, RESERVED, Vocabulary
from rumor_keras.utils.cache import cached_columns
from rumor_keras.utils.fingerprint import code_digest
from rumor_keras.utils.folders import cache_home
from rumor_keras.utils.ragged import Ragged
from rumor_keras.utils.storage import digest

MIN_COVERAGE = 0.1
# Every source is brought to one scale, so that a comparison is of directions alone.
_SPREAD = 0.03


class Vectors(NamedTuple):
    matrix: np.ndarray
    coverage: float  # the share of the vocabulary that the source has a vector for


def word_vectors(
    source: str,
    vocabulary: Vocabulary,
    sentences: Tokens | None,
    dimensions: int,
    seed: int,
) -> Vectors:
    """One row for each index, fitted on `sentences` or read from a file with its own width."""
    words = vocabulary.words.to_pylist()
    if not words:
        raise InputError("the nine rules leave no word of the training posts; try rdnn-plus")
    if source in FITTED:
        if sentences is None:
            raise InputError(f"{source} vectors are fitted on the training posts; call adapt again")
        found = dict(
            zip(words, _fitted(source, vocabulary, sentences, dimensions, seed), strict=True)
        )
    else:
        found = read_vectors(locate(source), words)
    coverage = len(found) / len(words)
    if coverage < MIN_COVERAGE:
        raise InputError(
            f"{source} covers {coverage:.0%} of the vocabulary, so the embedding would be all but "
            "random; use vectors for this language, or the fitted glove or fasttext"
        )
    known = np.stack(list(found.values()))
    known -= known.mean(axis=0)
    shape = (len(vocabulary), known.shape[1])
    matrix = np.random.default_rng(seed).normal(0, _SPREAD / 2, shape).astype(np.float32)
    matrix[vocabulary.indices(list(found))] = known * (_SPREAD / max(known.std(), 1e-12))
    matrix[PADDING] = 0
    return Vectors(matrix, coverage)


def _fitted(
    source: str, vocabulary: Vocabulary, sentences: Tokens, dimensions: int, seed: int
) -> np.ndarray:
    """Cached, because every model in a grid starts from the same vectors."""
    word_lists = sentences.lists()

    def fit() -> dict[str, np.ndarray]:
        if source == "fasttext":
            return {"values": _fit_fasttext(word_lists, vocabulary, dimensions, seed).ravel()}
        indices = vocabulary.indices(sentences.words)[sentences.codes.values]
        encoded = Ragged(indices, sentences.codes.offsets)
        return {"values": fit_glove(encoded, len(vocabulary), dimensions, seed)[RESERVED:].ravel()}

    code = code_digest(__name__, libraries=("gensim", "numpy"))
    key = digest(source, word_lists, len(vocabulary), dimensions, seed, code)
    stored = cached_columns(cache_home() / "vectors" / f"{key}.arrow", fit)
    return stored["values"].to_numpy().reshape(-1, dimensions)


def _fit_fasttext(
    sentences: list[list[str]], vocabulary: Vocabulary, dimensions: int, seed: int
) -> np.ndarray:
    from gensim.models import FastText

    # One worker keeps it repeatable. gensim's two million buckets would take 2.4 GB.
    model = FastText(
        sentences,
        vector_size=dimensions,
        sg=1,
        alpha=0.05,
        min_count=1,
        bucket=50_000,
        epochs=12,
        workers=1,
        seed=seed,
    )
    return model.wv[vocabulary.words.to_pylist()]
