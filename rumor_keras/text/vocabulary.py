"""The dictionary from words to indices."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.text.tokens import Tokens

PADDING = 0
UNKNOWN = 1
RESERVED = 2


class Vocabulary:
    """0 pads, 1 is any unknown word, and `words[i]` has index `i + 2`."""

    def __init__(self, words: Sequence[str] | pa.Array) -> None:
        self.words = pa.array(words, pa.large_string())

    def __len__(self) -> int:
        return len(self.words) + RESERVED

    @classmethod
    def by_frequency(cls, tokens: Tokens, text_ids: np.ndarray, size: int | None = None) -> Self:
        """Rank the words of these posts, commonest first. `size` counts the reserved indices."""
        counts = tokens.counts(text_ids)
        seen = pa.table({"count": counts, "word": tokens.words}).filter(counts > 0)
        # Ties go by spelling: the order of `tokens.words` would leak the test posts.
        ranked = seen.sort_by([("count", "descending"), ("word", "ascending")])["word"]
        return cls(ranked.combine_chunks()[: None if size is None else size - RESERVED])

    @classmethod
    def by_first_appearance(cls, tokens: Tokens, text_ids: np.ndarray) -> Self:
        """Number the words of these posts in order of first appearance."""
        codes = tokens.codes.take(pc.unique(text_ids).to_numpy()).values
        return cls(tokens.words.take(pc.unique(codes)))

    def indices(self, words: Sequence[str] | pa.Array) -> np.ndarray:
        # The dictionary is looked up in the words, as a table of it would be built at every call.
        asked = pa.array(words, pa.large_string()).dictionary_encode()
        places = pc.index_in(self.words, value_set=asked.dictionary).fill_null(-1).to_numpy()
        known = np.flatnonzero(places >= 0)[::-1]  # so that a repeated word keeps its first index
        indices = np.full(len(asked.dictionary), UNKNOWN, np.int32)
        indices[places[known]] = known + RESERVED
        return indices[asked.indices.to_numpy()]
