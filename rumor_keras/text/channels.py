"""Views of an event as a bag of n-grams: which posts, which units, how long."""

import unicodedata
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from rumor_keras.corpus import Corpus, Texts
from rumor_keras.text.ngrams import Counts, characters, hash_strings, pair_keys
from rumor_keras.text.rules import Lemmas
from rumor_keras.text.tfidf import Tfidf, frequencies_by_class
from rumor_keras.text.tokenizers import cleaned_words, raw_words
from rumor_keras.utils.ragged import Ragged

Unit = Literal["characters", "cased characters", "shapes", "words", "cleaned words", "word pairs"]
_PAIR_WINDOW = 12
# These bound the memory that training takes. A channel may always keep so many n-grams in all,
# and so many for each post. A tweet has about 700 character n-grams.
_BYTES_AT_ONCE = 6_000_000
_NGRAMS_IN_ALL, _NGRAMS_A_POST = 12_000_000, 1200


class Known(NamedTuple):
    """For some events: the counts of a vocabulary's n-grams, and how many n-grams they hold."""

    counts: sparse.csr_array
    totals: np.ndarray

    @classmethod
    def of(cls, tfidf: Tfidf, counts: Counts) -> "Known":
        return cls(tfidf.counts(counts), counts.matrix.sum(axis=1))

    @classmethod
    def stacked(cls, parts: "list[Known]") -> "Known":
        if len(parts) == 1:
            return parts[0]
        matrices, totals = zip(*parts, strict=True)
        return cls(sparse.vstack(matrices, format="csr"), np.concatenate(totals))

    def rows(self, events: np.ndarray) -> "Known":
        return Known(self.counts[events], self.totals[events])

    def columns(self, kept: np.ndarray) -> "Known":
        return Known(self.counts[:, kept], self.totals)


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
            return self._count(texts, language, lemmas)
        key = ("counts", self.unit, self.smallest, self.largest, language)
        if key not in texts.derived:
            texts.derived[key] = self._count(texts, language)
        return texts.derived[key]

    def _count(self, texts: Texts, language: str, lemmas: Lemmas = None) -> Counts:
        if self.unit in ("words", "cleaned words") and self.largest == 1:
            return Counts.of_single(*_words(texts, self.unit, language, lemmas))
        return Counts.of(_units(texts, self.unit, language, lemmas), self.smallest, self.largest)

    def counts(self, corpus: Corpus, language: str, lemmas: Lemmas = None) -> Counts:
        """One row for each event."""
        corpus = corpus.sources if self.posts == "source" else corpus
        posts = corpus.posts.keep(~corpus.is_source) if self.posts == "replies" else corpus.posts
        return self.text_counts(corpus.texts, language, lemmas).pooled(posts)

    def known(self, tfidf: Tfidf, corpus: Corpus, language: str, lemmas: Lemmas = None) -> Known:
        """Each event's counts of the n-grams in `tfidf`."""
        chunks = corpus.sources.chunks() if self._is_large(corpus) else [corpus]
        return Known.stacked([Known.of(tfidf, self.counts(c, language, lemmas)) for c in chunks])

    def fit(self, corpus: Corpus, language: str, emphasis: bool = False) -> Tfidf:
        tfidf, known = self.fit_known(corpus, language)
        if not emphasis:
            return tfidf
        return tfidf.emphasising(frequencies_by_class(known.counts, corpus.labels))

    def fit_known(self, corpus: Corpus, language: str) -> tuple[Tfidf, Known]:
        """The vocabulary with its IDF, and each event's counts of it.

        A large corpus gives the vocabulary from a random sample of its posts. If those are also
        long, only a random share of it is kept: the n-grams of a long post overlap so much that
        a share of them says much the same.
        """
        sample = _sample(corpus.sources) if self._is_large(corpus) else corpus
        counts = self.counts(sample, language)
        tfidf = Tfidf.fit(counts, self.min_documents, self.size, self.idf_power)
        known = Known.of(tfidf, counts)
        if len(sample) == len(corpus):
            return tfidf, known
        allowed = max(_NGRAMS_IN_ALL / len(corpus), _NGRAMS_A_POST)
        tfidf = tfidf.thinned(allowed * len(sample) / max(known.counts.nnz, 1))
        del sample, counts, known  # before the rest is counted
        return tfidf, self.known(tfidf, corpus, language)

    def _is_large(self, corpus: Corpus) -> bool:
        """Replies are only ever read as single words, which take little memory."""
        return self.posts == "source" and is_large(corpus.sources.texts)


def is_large(texts: Texts) -> bool:
    """Whether their n-grams would take too much memory if they were counted at once."""
    return texts.strings.nbytes > _BYTES_AT_ONCE


def _sample(corpus: Corpus) -> Corpus:
    order = np.random.default_rng(0).permutation(len(corpus))
    fits = np.cumsum(corpus.event_bytes[order]) <= _BYTES_AT_ONCE
    return corpus.take(np.sort(order[fits])).compact()


def normalized(texts: Texts) -> Texts:
    """The same texts in NFKC, where a no-break space is a space and an accent joins its letter."""
    if "NFKC" not in texts.derived:
        plain = [unicodedata.normalize("NFKC", text) for text in texts.strings.to_pylist()]
        strings = pa.array(plain, pa.large_string())
        changed = not strings.equals(texts.strings)
        # If another thread was quicker, its copy stays, and with it all that is cached there.
        texts.derived.setdefault("NFKC", Texts(strings, texts.cache_folder) if changed else None)
    other = texts.derived["NFKC"]
    return texts if other is None else other


def _words(texts: Texts, unit: Unit, language: str, lemmas: Lemmas) -> tuple[np.ndarray, Ragged]:
    """The hash of each distinct word, and each text's words as places among those."""
    tokens = raw_words(texts, language) if unit == "words" else cleaned_words(texts, (), lemmas)
    return hash_strings(pc.utf8_lower(tokens.words)), tokens.codes


def _units(texts: Texts, unit: Unit, language: str, lemmas: Lemmas = None) -> Ragged:
    if unit == "word pairs":
        return pair_keys(_units(texts, "cleaned words", language, lemmas), _PAIR_WINDOW)
    if unit in ("words", "cleaned words"):
        hashes, codes = _words(texts, unit, language, lemmas)
        return codes.with_values(hashes.take(codes.values))
    strings = pc.utf8_lower(texts.strings) if unit == "characters" else texts.strings
    if unit == "shapes":
        for pattern, mark in ((r"\p{Lu}+", "A"), (r"[\p{Ll}\p{Lo}\pM]+", "a"), (r"\pN+", "0")):
            strings = pc.replace_substring_regex(strings, pattern, mark)
    return characters(strings)
