"""Tokenized texts, with each distinct word stored and worked on once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.utils.ragged import Ragged


@dataclass(frozen=True, eq=False)
class Tokens:
    """Row `i` of `codes` holds the places in `words` of text `i`'s words."""

    words: pa.LargeStringArray
    codes: Ragged

    @classmethod
    def from_lists(cls, lists: pa.Array) -> Self:
        encoded = lists.flatten().cast(pa.large_string()).dictionary_encode()
        lengths = pc.list_value_length(lists).to_numpy()
        return cls(encoded.dictionary, Ragged.from_lengths(encoded.indices.to_numpy(), lengths))

    @classmethod
    def from_white_space(cls, texts: pa.Array) -> Self:
        return cls.from_lists(pc.ascii_split_whitespace(texts))

    def rewrite(self, words_of: Callable[[str], list[str]]) -> "Tokens":
        """Replace each word by any number of words, with one call for each distinct word."""
        return self.substitute([words_of(word) for word in self.words.to_pylist()])

    def substitute(self, lists: list[list[str]]) -> "Tokens":
        """Replace `words[i]` by the words of `lists[i]`."""
        pieces = Tokens.from_lists(pa.array(lists, pa.large_list(pa.large_string())))
        return Tokens(pieces.words, pieces.codes.take(self.codes.values).join(self.codes.offsets))

    def take(self, texts: np.ndarray) -> "Tokens":
        """These texts alone, and the words that they use."""
        codes = self.codes.take(texts)
        used = pa.array(codes.values).dictionary_encode()
        return Tokens(self.words.take(used.dictionary), codes.with_values(used.indices.to_numpy()))

    def lists(self, rows: Ragged | None = None) -> list[list[str]]:
        """Each text's words, or the words of other `rows` of codes."""
        rows = self.codes if rows is None else rows
        words = self.words.to_numpy(zero_copy_only=False)
        return [words[rows[row]].tolist() for row in range(len(rows))]

    def counts(self, text_ids: np.ndarray) -> np.ndarray:
        """How often each word occurs in these texts, repeats included."""
        uses = np.bincount(text_ids, minlength=len(self.codes)).astype(np.int32)
        counts = np.zeros(len(self.words), np.int32)
        np.add.at(counts, self.codes.values, np.repeat(uses, self.codes.lengths))
        return counts
