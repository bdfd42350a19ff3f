"""DRNN paper, section 3.1, Table 3: replies by their authors' followers, and accuracy on each."""

from rumor_keras.datasets.needs import WEIBO_WITH_FOLLOWERS
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import EMBEDDING_NOTE, FOLLOWER_NOTE, follower_table
from rumor_keras.reporting.output import Output
from rumor_keras.reproduction.followers import (
    PHEME_FOR_WEIBO,
    WEIBO_CLAIMS,
    top_gains,
    weibo_follower_outcomes,
)
from rumor_keras.runs.grids import WEIBO_INTERVALS


@experiment(WEIBO_WITH_FOLLOWERS, PHEME_FOR_WEIBO)
def table3(lab: Lab) -> Output:
    outcomes = weibo_follower_outcomes(lab)

    table = follower_table(lab.corpus, outcomes, WEIBO_INTERVALS, printed.TABLE3, {})
    claims = top_gains(outcomes, WEIBO_INTERVALS[-1], WEIBO_CLAIMS)
    notes = [FOLLOWER_NOTE, EMBEDDING_NOTE]
    return Output("Table 3. Subsets by followers", table, notes, claims=claims)


if __name__ == "__main__":
    table3.main()
