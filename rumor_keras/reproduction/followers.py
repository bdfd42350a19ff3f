"""The runs of Table 3, Figure 3 and Table 5: one model for each subset of the replies."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from rumor_keras.datasets.needs import Need
from rumor_keras.evaluation.intervals import Estimate
from rumor_keras.lab import Lab
from rumor_keras.pipeline.filters import Interval
from rumor_keras.runs.grids import (
    ALL_DATA,
    CONTROL,
    DRNNS,
    EMBEDDING_DRNNS,
    LEARNING_DRNN,
    REPLIES_ALONE,
    WEIBO_INTERVALS,
    follower_grid,
)
from rumor_keras.runs.outcome import Outcome

TOO_FEW_FOR_ONE_SPLIT = 1000
# The other corpora with follower counts are too small to rule out a gain of a point.
PHEME_FOR_WEIBO = Need("the paper's Weibo corpus", None, "pheme", "sample-en")
PHEME_FOR_TWITTER = Need("the paper's Twitter corpus", None, "pheme", "sample-en")
# A model, and the subset that the top interval is claimed to beat with it.
Comparison = tuple[str, str]
_LOW = str(WEIBO_INTERVALS[0])
WEIBO_CLAIMS = {
    "followers-embedding": (LEARNING_DRNN, _LOW),
    "followers-control-embedding": (LEARNING_DRNN, CONTROL),
    "followers-all-embedding": (LEARNING_DRNN, ALL_DATA),
    "followers-replies": (REPLIES_ALONE, _LOW),
    "followers-ours": ("drnn-plus", _LOW),
}


def follower_outcomes(
    lab: Lab,
    intervals: Sequence[Interval],
    side_models: Sequence[str],
    claims: Mapping[str, Comparison],
    close: Collection[str],
) -> dict[tuple[str, str], Outcome]:
    """Each model on each interval, on all data, and on a random subset as large as the last.

    The keys are pairs of a model and a subset. The runs behind `claims` get a table's seeds, and
    those behind the `close` ones get more. The others are many and slow, and get fewer.

    Args:
        side_models: They come before the DRNN that learns, the same on replies alone, and our own.
    """
    is_small = len(lab.corpus) < TOO_FEW_FOR_ONE_SPLIT
    grid_of = partial(follower_grid, lab.corpus, split="cross-validation" if is_small else "random")
    grid = grid_of([*side_models, LEARNING_DRNN], intervals)
    for (_, subset), run in grid_of([LEARNING_DRNN], [intervals[0], intervals[-1]]).items():
        grid[REPLIES_ALONE, subset] = replace(run, replies_only=True)
    grid |= grid_of(["drnn-plus"], intervals)

    preset = lab.preset
    seeds = {key: preset.seeds if key[0] == "drnn-plus" else preset.side_seeds for key in grid}
    for name, (model, subset) in claims.items():
        # In cross-validation each seed already trains five models, and tests every event.
        wanted = preset.claim_seeds if name in close and not is_small else preset.seeds
        for key in ((model, str(intervals[-1])), (model, subset)):
            seeds[key] = max(seeds[key], wanted)
    return lab.run(grid, seeds=seeds)


def top_gains(
    outcomes: Mapping[tuple[str, str], Outcome], top: Interval, claims: Mapping[str, Comparison]
) -> dict[str, Estimate]:
    return {
        name: outcomes[model, str(top)].minus(outcomes[model, subset])
        for name, (model, subset) in claims.items()
    }


def weibo_follower_outcomes(lab: Lab) -> dict[tuple[str, str], Outcome]:
    """What Table 3 and Figure 3 share. On PHEME, only the models behind the claims are run."""
    others = [model for model in (*DRNNS, *EMBEDDING_DRNNS) if model != LEARNING_DRNN]
    side_models = [] if lab.need is PHEME_FOR_WEIBO else others
    return follower_outcomes(lab, WEIBO_INTERVALS, side_models, WEIBO_CLAIMS, close=WEIBO_CLAIMS)
