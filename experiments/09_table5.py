"""DRNN paper, section 3.4, Table 5: accuracy on Twitter, by follower interval."""

from rumor_keras.datasets.needs import TWITTER
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import (
    EMBEDDING_NOTE,
    FOLLOWER_NOTE,
    follower_table,
    majority_score,
)
from rumor_keras.reporting.output import Output
from rumor_keras.reproduction.followers import PHEME_FOR_TWITTER, follower_outcomes, top_gains
from rumor_keras.runs.grids import CONTROL, LEARNING_DRNN, TWITTER_INTERVALS

LOW = str(TWITTER_INTERVALS[0])
CLAIMS = {
    "twitter-followers": ("dlstm", LOW),
    "twitter-followers-embedding": (LEARNING_DRNN, LOW),
    "twitter-control-embedding": (LEARNING_DRNN, CONTROL),
}


@experiment(TWITTER, PHEME_FOR_TWITTER)
def table5(lab: Lab) -> Output:
    other_cells = [] if lab.need is PHEME_FOR_TWITTER else ["dsrnn-embedding", "dgru-embedding"]
    side_models, close = ["dlstm", *other_cells], ["twitter-control-embedding"]
    outcomes = follower_outcomes(lab, TWITTER_INTERVALS, side_models, CLAIMS, close)

    table = follower_table(lab.corpus, outcomes, TWITTER_INTERVALS, {}, printed.TABLE5)
    top = TWITTER_INTERVALS[-1]
    claims = {"twitter": outcomes["dlstm", str(top)].score(), **top_gains(outcomes, top, CLAIMS)}
    few = "The paper tests on about 22 events, where one event is 4.5 points."
    notes = [FOLLOWER_NOTE, EMBEDDING_NOTE, few]
    heading = "Table 5. Twitter, by followers"
    return Output(heading, table, notes, claims=claims, majority=majority_score(outcomes))


if __name__ == "__main__":
    table5.main()
