"""DRNN paper, section 3.1, Table 3: replies by their authors' followers, and accuracy on each."""

from rumor_keras.datasets.needs import WEIBO_WITH_FOLLOWERS
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import FOLLOWER_NOTE, follower_table
from rumor_keras.reporting.output import Output
from rumor_keras.runs.grids import ALL_DATA, CONTROL, DRNNS, WEIBO_INTERVALS, follower_grid


@experiment(WEIBO_WITH_FOLLOWERS)
def table3(lab: Lab) -> Output:
    outcomes = lab.run(follower_grid(lab.corpus, [*DRNNS, "drnn-plus"], WEIBO_INTERVALS))

    table = follower_table(lab.corpus, outcomes, WEIBO_INTERVALS, printed.TABLE3, {})
    low, top = str(WEIBO_INTERVALS[0]), str(WEIBO_INTERVALS[-1])
    claims = {
        "followers": outcomes["dlstm", top].minus(outcomes["dlstm", low]),
        "followers-control": outcomes["dlstm", top].minus(outcomes["dlstm", CONTROL]),
        "followers-all": outcomes["dlstm", top].minus(outcomes["dlstm", ALL_DATA]),
        "followers-ours": outcomes["drnn-plus", top].minus(outcomes["drnn-plus", low]),
    }
    return Output("Table 3. Subsets by followers", table, [FOLLOWER_NOTE], claims=claims)


if __name__ == "__main__":
    table3.main()
