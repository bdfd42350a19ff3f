"""The DRNN's time steps: the source post, then the replies in groups of equal count."""

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.utils.ragged import Ragged


def group_posts(corpus: Corpus, groups: int, by_followers: bool = False) -> Ragged:
    """The text ids of `groups + 1` rows an event.

    Where the replies do not divide evenly, the earlier groups hold one more, so empty groups
    come last. `by_followers` puts the best-followed first in each group, and the unknown last.
    """
    each, spare = np.divmod(corpus.posts.lengths - 1, groups)
    sizes = each[:, None] + (np.arange(groups) < spare[:, None])
    steps = Ragged.from_lengths(corpus.text_ids, np.insert(sizes, 0, 1, axis=1).ravel())
    if by_followers and np.isfinite(corpus.followers[~corpus.is_source]).any():
        return steps.with_values(steps.values[np.lexsort((-corpus.followers, steps.rows()))])
    return steps


def join_words(words: Ragged, steps: Ragged) -> Ragged:
    """One row of words for each row of text ids in `steps`."""
    return words.take(steps.values).join(steps.offsets)
