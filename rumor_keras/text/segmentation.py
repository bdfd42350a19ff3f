"""Jieba's tokens at the speed of its Rust port."""

import re
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.text.tokens import Tokens
from rumor_keras.utils.console import progress
from rumor_keras.utils.ragged import Ragged

_TEXTS_A_CALL = 2_000
# Jieba makes this a token of its own and never looks across it.
_SEPARATOR = "\x00"
_JOINED_LATIN = re.compile(r"[a-zA-Z0-9][._\-]")


def segment(texts: pa.Array) -> Tokens:
    """Cut each text as `jieba.lcut` does. A NUL character counts as a space."""
    import rjieba

    # An empty first chunk gives the result its type, even if there are no texts.
    chunks = [pa.array([], pa.large_string()).dictionary_encode()]
    with progress("Segmenting", len(texts)) as advance:
        for start in range(0, len(texts), _TEXTS_A_CALL):
            batch = pc.replace_substring(texts[start : start + _TEXTS_A_CALL], _SEPARATOR, " ")
            words = rjieba.cut(_SEPARATOR.join(batch.to_pylist()) + _SEPARATOR)
            chunks.append(pa.array(words, pa.large_string()).dictionary_encode())
            advance(len(batch))
    encoded = pa.chunked_array(chunks).combine_chunks()
    codes = encoded.indices.to_numpy()
    ends = np.flatnonzero(codes == encoded.dictionary.index(_SEPARATOR).as_py()) + 1
    return Tokens(encoded.dictionary, Ragged(codes, np.append(0, ends))).rewrite(_as_jieba)


def _as_jieba(word: str) -> list[str]:
    """The port keeps `Walt_Fish` and `A-10C` whole; Jieba's own code cuts them again."""
    if word == _SEPARATOR:
        return []
    if not _JOINED_LATIN.search(word):
        return [word]
    with warnings.catch_warnings(action="ignore"):  # Jieba's import warns on new Pythons
        from jieba import finalseg
    return list(finalseg.cut(word))
