"""Views of an event as a bag of n-grams: which posts, which units, how long."""

import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.corpus import Corpus, Texts
from rumor_keras.text.ngrams import Counts, characters, hash_strings, pair_keys
from rumor_keras.text.rules import Lemmas
from rumor_keras.text.tfidf import Tfidf
from rumor_keras.text.tokenizers import cleaned_words, raw_words
from rumor_keras.utils.ragged import Ragged

Unit = Literal["characters", "cased characters", "shapes", "words", "cleaned words", "word pairs"]
_PAIR_WINDOW = 12


@dataclass(frozen=True)
class Channel:
    """N-grams of `smallest` to `largest` units.

    In `shapes`, "Day 12!" reads "Aa 0!". `word pairs` are any two cleaned words near each other.
    With `normalize`, the texts are first brought to Unicode's form NFKC.
    """

    posts: Literal["source", "replies", "all"]
    unit: Unit
    smallest: int = 1
    largest: int = 1
    min_documents: int = 1
    size: int | None = 500_000
    idf_power: float = 1.0
    normalize: bool = False

    def text_counts(self, texts: Texts, language: str, lemmas: Lemmas = None) -> Counts:
        """One row for each distinct text."""
        texts = normalized(texts) if self.normalize else texts
        if lemmas is not None and self.unit in ("cleaned words", "word pairs"):
            return Counts.of(
                _units(texts, self.unit, language, lemmas), self.smallest, self.largest
            )
        key = ("counts", self.unit, self.smallest, self.largest, language)
        if key not in texts.derived:
            units = _units(texts, self.unit, language)
            texts.derived[key] = Counts.of(units, self.smallest, self.largest)
        return texts.derived[key]

    def counts(self, corpus: Corpus, language: str, lemmas: Lemmas = None) -> Counts:
        """One row for each event."""
        corpus = corpus.sources if self.posts == "source" else corpus
        posts = corpus.posts.keep(~corpus.is_source) if self.posts == "replies" else corpus.posts
        return self.text_counts(corpus.texts, language, lemmas).pooled(posts)

    def fit(self, corpus: Corpus, language: str, emphasis: bool = False) -> Tfidf:
        counts = self.counts(corpus, language)
        tfidf = Tfidf.fit(counts, self.min_documents, self.size, self.idf_power)
        return tfidf.emphasising(tfidf.counts(counts), corpus.labels) if emphasis else tfidf


def normalized(texts: Texts) -> Texts:
    """The same texts in NFKC, where a no-break space is a space and an accent joins its letter."""
    if "NFKC" not in texts.derived:
        plain = [unicodedata.normalize("NFKC", text) for text in texts.strings.to_pylist()]
        strings = pa.array(plain, pa.large_string())
        changed = not strings.equals(texts.strings)
        texts.derived["NFKC"] = Texts(strings, texts.cache_folder) if changed else None
    other = texts.derived["NFKC"]
    return texts if other is None else other


def _units(texts: Texts, unit: Unit, language: str, lemmas: Lemmas = None) -> Ragged:
    if unit == "word pairs":
        return pair_keys(_units(texts, "cleaned words", language, lemmas), _PAIR_WINDOW)
    if unit in ("words", "cleaned words"):
        tokens = raw_words(texts, language) if unit == "words" else cleaned_words(texts, (), lemmas)
        hashes = hash_strings(pc.utf8_lower(tokens.words))
        return tokens.codes.with_values(np.take(hashes, tokens.codes.values))
    strings = pc.utf8_lower(texts.strings) if unit == "characters" else texts.strings
    if unit == "shapes":
        for pattern, mark in ((r"\p{Lu}+", "A"), (r"[\p{Ll}\p{Lo}\pM]+", "a"), (r"\pN+", "0")):
            strings = pc.replace_substring_regex(strings, pattern, mark)
    return characters(strings)
