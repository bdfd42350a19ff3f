"""DRNN paper, section 3.4, Table 5: accuracy on Twitter, by follower interval."""

from rumor_keras.datasets.needs import TWITTER
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import FOLLOWER_NOTE, follower_table
from rumor_keras.reporting.output import Output
from rumor_keras.runs.grids import CONTROL, TWITTER_INTERVALS, follower_grid

TOO_FEW_FOR_ONE_SPLIT = 200


@experiment(TWITTER)
def table5(lab: Lab) -> Output:
    small = len(lab.corpus) < TOO_FEW_FOR_ONE_SPLIT
    split = "cross-validation" if small else "random"
    outcomes = lab.run(follower_grid(lab.corpus, ["dlstm", "drnn-plus"], TWITTER_INTERVALS, split))

    table = follower_table(lab.corpus, outcomes, TWITTER_INTERVALS, {}, printed.TABLE5)
    notes = [FOLLOWER_NOTE]
    if small:
        notes.append(
            f"The paper tests on about 22 events, where one event is 4.5 points. Here each of the "
            f"{len(lab.corpus)} events is tested once a seed, in five folds."
        )
    low, top = (outcomes["dlstm", str(TWITTER_INTERVALS[end])] for end in (0, -1))
    claims = {
        "twitter": top.score(),
        "twitter-followers": top.minus(low),
        "twitter-control": top.minus(outcomes["dlstm", CONTROL]),
    }
    return Output("Table 5. Twitter, by followers", table, notes, claims=claims)


if __name__ == "__main__":
    table5.main()
