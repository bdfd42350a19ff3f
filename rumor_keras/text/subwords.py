"""Words as bags of their character n-grams."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.text.ngrams import Counts, characters
from rumor_keras.text.tfidf import Tfidf
from rumor_keras.text.vocabulary import RESERVED, UNKNOWN, Vocabulary

_LONGEST_WORD = 40
_LEAST_COSINE = 0.5
_SUBWORD_SIZES = (3, 6)  # fastText's shortest and longest
_WORDS_A_BLOCK = 5_000


def subword_counts(words: pa.Array, smallest: int, largest: int) -> Counts:
    """One row per word. As in fastText, `<` and `>` mark its ends."""
    start, end, nothing = (pa.scalar(mark, words.type) for mark in ("<", ">", ""))
    cut = pc.utf8_slice_codeunits(words, 0, _LONGEST_WORD)
    marked = pc.binary_join_element_wise(start, cut, end, nothing)
    return Counts.of(characters(marked), smallest, largest)


class SubwordMatcher:
    """Gives an unseen word the index of the known word that shares most subwords with it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        counts = subword_counts(vocabulary.words, *_SUBWORD_SIZES)
        self._subwords = Tfidf.fit(counts)
        self._known = self._subwords.transform(counts).T.tocsr()

    def indices(self, words: pa.Array) -> np.ndarray:
        indices = self.vocabulary.indices(words)
        unseen = np.flatnonzero(indices == UNKNOWN) if len(self.vocabulary.words) else indices[:0]
        for start in range(0, len(unseen), _WORDS_A_BLOCK):
            block = unseen[start : start + _WORDS_A_BLOCK]
            counts = subword_counts(words.take(block), *_SUBWORD_SIZES)
            # Subwords that no known word has still count against the match.
            known_share = self._subwords.counts(counts).sum(axis=1) / counts.matrix.sum(axis=1)
            cosines = self._subwords.transform(counts) @ self._known
            close = cosines.max(axis=1).toarray() * np.sqrt(known_share) >= _LEAST_COSINE
            indices[block[close]] = cosines[close].argmax(axis=1) + RESERVED
        return indices
