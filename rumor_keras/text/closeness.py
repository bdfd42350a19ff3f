"""How close a post is to the training posts, and which posts are too far to be judged.

A post is cut into runs of four bytes, which suits every script. Each run counts by the number of
other training posts that hold it. Both that number and the post's length are damped, so that a
post is far if it is in another language, on another subject, or very short.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.corpus import Corpus, Texts, string_bytes
from rumor_keras.text.ngrams import count_matrix, ngram_keys
from rumor_keras.text.normalizing import normalized, unmasked
from rumor_keras.utils.ragged import Ragged

NO_WORDS = "it has no words"
FAR = "it is unlike the training posts: in another language, on another subject, or very short"
# Saved models depend on these four.
_RUN, _BYTES_READ = 4, 400
_COUNT_POWER, _LENGTH_POWER = 0.4, 0.7
# The limit turns away this share of the training posts. If those are all much alike, as within one
# news story, it would turn away the next story too, so it also stays well below their median.
_SHARE_TOO_FAR, _SHARE_OF_MEDIAN = 0.02, 0.6
_MOST_POSTS_LEARNED = 20_000
_REPLIES_READ = 10
_NOT_WORDS = r"(?i)(https?://|\bwww\.|\bpic\.twitter\.com/)[!-~]*|&\w+;|@\w+"


@dataclass(frozen=True, eq=False)
class Closeness:
    """`keys` are the hashes of the runs that several training posts hold, `counts` of how many.

    A post is far if its closeness is at most `limit`. `unmask` restores disguised letters.
    """

    keys: np.ndarray
    counts: np.ndarray
    limit: float
    unmask: bool

    @classmethod
    def fit(cls, corpus: Corpus, unmask: bool) -> Self:
        distinct = np.unique(corpus.sources.text_ids)
        chosen = np.random.default_rng(0).permutation(distinct)[:_MOST_POSTS_LEARNED]
        runs = _runs(_openings(corpus.sources.texts.strings.take(chosen), unmask))
        coded = pa.array(runs.values).dictionary_encode()
        places = coded.indices.to_numpy()
        holders = count_matrix(runs.with_values(places), len(coded.dictionary)).tocsc()
        holders.sum_duplicates()
        counts = np.diff(holders.indptr)
        others = np.where(counts > 2, counts - 1, 0)  # as if the post had not been in training
        own = _closeness(runs, others[places])[runs.lengths > 0]
        low, median = np.quantile(own, [_SHARE_TOO_FAR, 0.5]) if len(own) else (0, 0)
        keys, limit = coded.dictionary.to_numpy(), float(min(low, _SHARE_OF_MEDIAN * median))
        order = np.flatnonzero(counts > 1)[np.argsort(keys[counts > 1])]  # tells nothing of a post
        return cls(keys[order], counts[order].astype(np.int32), limit, unmask)

    def reasons(self, corpus: Corpus) -> np.ndarray:
        """For each event, why it cannot be judged, or "". One readable post is enough."""
        reasons = self._of_posts(corpus.texts.strings.take(corpus.text_ids[corpus.source_posts]))
        doubtful = np.flatnonzero((reasons != "") & (corpus.posts.lengths > 1))
        posts = corpus.posts.take(doubtful).cut(1 + _REPLIES_READ)
        readable = self._of_posts(corpus.texts.strings.take(posts.values)) == ""
        reasons[doubtful[posts.rows()[readable]]] = ""
        return reasons

    def _of_posts(self, texts: pa.Array) -> np.ndarray:
        texts = _openings(texts, self.unmask)
        runs = _runs(texts)
        places = pc.index_in(runs.values, value_set=pa.array(self.keys)).fill_null(-1).to_numpy()
        far = _closeness(runs, np.append(self.counts, 0)[places]) <= self.limit
        words = pc.match_substring_regex(pc.replace_substring_regex(texts, _NOT_WORDS, ""), r"\pL")
        kinds = np.where(words.to_numpy(zero_copy_only=False), far, 2)
        return np.array(["", FAR, NO_WORDS], object)[kinds]


def _openings(strings: pa.Array, unmask: bool) -> pa.Array:
    texts = Texts(pc.utf8_slice_codeunits(strings, 0, 2 * _BYTES_READ))  # some may be invisible
    return pc.utf8_lower(normalized(unmasked(texts) if unmask else texts).strings)


def _runs(texts: pa.Array) -> Ragged:
    space, nothing = (pa.scalar(text, pa.large_string()) for text in (" ", ""))
    framed = string_bytes(pc.binary_join_element_wise(space, texts, space, nothing)).cut(
        _BYTES_READ
    )
    spaced = np.maximum(framed.values, ord(" "))  # a line break reads as a space
    return ngram_keys(framed.with_values(spaced.astype(np.uint64)), _RUN)


def _closeness(runs: Ragged, counts: np.ndarray) -> np.ndarray:
    totals = np.bincount(runs.rows(), counts.astype(np.float32) ** _COUNT_POWER, len(runs))
    return totals / np.maximum(runs.lengths, 1) ** _LENGTH_POWER
