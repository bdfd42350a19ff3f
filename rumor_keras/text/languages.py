"""How a model of format 2 tells posts in another script or language. Its scores depend on this.

Within a script, a post is in a known language if the training words' letter n-grams predict its
letters better than letter frequencies alone do. Newer models use `closeness.py`.
"""

import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.corpus import Corpus
from rumor_keras.text.ngrams import characters, count_matrix, ngram_keys
from rumor_keras.text.tokens import Tokens
from rumor_keras.utils.ragged import Ragged

_ORDER = 4
_SMOOTHING = 10.0
# In nats per post, so that one odd name does not make a short post foreign.
_DOUBT = 3.0
# How many letters a character counts for. These are not alphabets, so spelling is not tested.
# Kana counts most, as it is what tells Japanese from Chinese.
_SYLLABIC = {"CJK": 3, "HANGUL": 3, "KANA": 6}
_NO_LETTERS = "NONE"
_POSTS_A_THREAD = 10
_LINKS = r"(?i)(https?://|\bwww\.|\bpic\.twitter\.com/)[!-~]*|&\w+;"
_TAGS = r"[@#]\w+"


class _Posts(NamedTuple):
    """Each post's words, and the script of each word and of most of each post."""

    tokens: Tokens
    word_scripts: np.ndarray
    scripts: np.ndarray

    @classmethod
    def of(cls, texts: pa.Array) -> Self:
        whole = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), _LINKS, " ")
        plain = pc.replace_substring_regex(whole, _TAGS, " ")
        plain = pc.if_else(pc.match_substring_regex(plain, r"\pL"), plain, whole)
        runs = Tokens.from_white_space(plain)
        words = pc.replace_substring_regex(pc.utf8_lower(runs.words), r"[^\pL\pM]+", " ")
        words = pc.replace_substring_regex(words, r"\p{Han}+|[\p{Hiragana}\p{Katakana}]+", r" \0 ")
        pieces = Tokens.from_white_space(words)
        tokens = Tokens(pieces.words, pieces.codes.take(runs.codes.values).join(runs.codes.offsets))

        initials = pc.utf8_slice_codeunits(tokens.words, 0, 1).dictionary_encode()
        of_initials = [_script(initial) for initial in initials.dictionary.to_pylist()]
        names = np.array([_NO_LETTERS, *sorted(set(of_initials) - {_NO_LETTERS})])
        word_scripts = np.array(of_initials, str)[initials.indices.to_numpy()]
        worth = [0, *(_SYLLABIC.get(name, 1) for name in names[1:])]
        letters = (word_scripts[:, None] == names) * pc.utf8_length(tokens.words).to_numpy()[
            :, None
        ]
        totals = count_matrix(tokens.codes, len(tokens.words)) @ letters * worth
        return cls(tokens, word_scripts, names[totals.argmax(axis=1)])


@dataclass(frozen=True, eq=False)
class _Spelling:
    """A letter n-gram model of the words in one script, with Dirichlet smoothing."""

    keys: np.ndarray
    counts: np.ndarray
    letters: float

    def gains(self, posts: _Posts, script: str) -> tuple[np.ndarray, np.ndarray]:
        """Each post's log-likelihood minus that under letter frequencies, and its letters."""
        chosen = np.flatnonzero(posts.word_scripts == script)
        words = _spelled(posts.tokens.words.take(chosen))
        positions, known = words.positions(), pa.array(self.keys)

        def ending_here(size: int) -> np.ndarray:
            places = pc.index_in(ngram_keys(words, size).values, value_set=known).fill_null(-1)
            counts = np.zeros(len(positions))
            counts[positions >= size - 1] = np.append(self.counts, 0)[places.to_numpy()]
            return counts

        shorter = ending_here(1)
        chance = alone = (shorter + 0.5) / self.letters
        for size in range(2, _ORDER + 1):
            longer = ending_here(size)
            refined = (longer + _SMOOTHING * chance) / (np.roll(shorter, 1) + _SMOOTHING)
            chance, shorter = np.where(positions >= size - 1, refined, chance), longer
        by_word = np.zeros((len(posts.word_scripts), 2))
        by_word[chosen, 0] = np.bincount(words.rows(), np.log(chance / alone), len(chosen))
        by_word[chosen, 1] = words.lengths - 1
        gains, letters = (count_matrix(posts.tokens.codes, len(by_word)) @ by_word).T
        return gains, letters


@dataclass(frozen=True, eq=False)
class Languages:
    """The scripts of the training posts and, for each alphabet, their spelling and least gain."""

    scripts: list[str]
    alphabets: dict[str, tuple[_Spelling, float]]

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        alphabets = {
            script: (_Spelling(**spelling), least)
            for script, (spelling, least) in state["alphabets"].items()
        }
        return cls(state["scripts"], alphabets)

    def unlike(self, corpus: Corpus) -> np.ndarray:
        """Whether each event's first posts are empty, or in another script or language."""
        first = corpus.posts.cut(_POSTS_A_THREAD)
        lists = pa.LargeListArray.from_arrays(
            first.offsets, corpus.texts.strings.take(first.values)
        )
        texts = pc.binary_join(lists, pa.scalar(" ", pa.large_string()))
        posts = _Posts.of(texts)
        known = np.isin(posts.scripts, self.scripts)
        for script, (spelling, least) in self.alphabets.items():
            gains, letters = spelling.gains(posts, script)
            known &= (posts.scripts != script) | (gains >= least * letters - _DOUBT)
        visible = pc.match_substring_regex(texts, r"[^\pZ\pC]").to_numpy(zero_copy_only=False)
        return ~(known & visible)

    def reasons(self, corpus: Corpus) -> np.ndarray:
        return np.array(["", "it is empty, or in another language"], object)[
            self.unlike(corpus) * 1
        ]


def _spelled(words: pa.Array) -> Ragged:
    """Each word's letters, between two spaces."""
    return characters(pa.array([f" {word} " for word in words.to_pylist()], pa.large_string()))


@cache
def _script(letter: str) -> str:
    """The first word of its Unicode name, such as LATIN or ARABIC."""
    if not letter.isalpha():
        return _NO_LETTERS
    name = unicodedata.name(letter, _NO_LETTERS).split()[0]
    return "KANA" if name.startswith(("HIRAGANA", "KATAKANA")) else name
