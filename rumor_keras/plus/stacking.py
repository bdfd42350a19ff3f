"""Cross-validates the paths within the training events, and fits their blend to the result."""

from collections.abc import Sequence

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.evaluation.duplicates import near_duplicate_groups, story_groups
from rumor_keras.pipeline.channels import Channel
from rumor_keras.plus.blend import Blend, HeldOut, fit_blend
from rumor_keras.plus.encoder_path import EncoderTrainer
from rumor_keras.plus.folds import InnerFold, has_topics, random_folds, story_folds
from rumor_keras.plus.linear_path import LinearTrainer
from rumor_keras.utils.console import progress

NGRAMS, ENCODER = "n-grams", "encoder"
_STORY_WORDS = Channel("source", "cleaned words", normalize=True)


def cross_fit(
    corpus: Corpus,
    language: str,
    on_ngrams: LinearTrainer,
    on_vectors: EncoderTrainer | None,
    caution: bool,
    seed: int,
) -> tuple[Blend, np.ndarray]:
    """The blend, and the log-odds that it gives each event from paths that had not seen it."""
    groups = story_groups(corpus, near_duplicate_groups(corpus))
    at_random, by_story = random_folds(corpus.labels, groups, seed), []
    if caution:
        by_story = story_folds(corpus, groups, _STORY_WORDS.counts(corpus, language).matrix, seed)

    with progress("Cross-validating", len(at_random) + len(by_story)) as advance:

        def held_out(folds: Sequence[InnerFold]) -> HeldOut:
            ngrams, familiarity, encoded = [], [], []
            for fold in folds:
                margins, known = on_ngrams.predict(*fold)
                ngrams.append(margins)
                familiarity.append(known)
                encoded += [on_vectors.predict(*fold)] if on_vectors else []
                advance(1)
            paths = {NGRAMS: ngrams, ENCODER: encoded}
            return HeldOut(
                np.concatenate([fold.test for fold in folds]),
                {path: np.concatenate(parts) for path, parts in paths.items() if parts},
                np.concatenate(familiarity),
            )

        random, stories = held_out(at_random), held_out(by_story) if by_story else None
    blend = fit_blend(corpus.labels, groups, random, stories, has_topics(corpus))
    return blend, blend.log_odds(random)[np.argsort(random.events)]
