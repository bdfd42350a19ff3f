"""DRNN paper, section 3.1, Figure 3: accuracy on each follower subset."""

from rumor_keras.datasets.needs import WEIBO_WITH_FOLLOWERS
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.comparisons import FOLLOWER_NOTE, sweep
from rumor_keras.reporting.output import Output
from rumor_keras.runs.grids import DRNNS, WEIBO_INTERVALS, follower_grid


@experiment(WEIBO_WITH_FOLLOWERS)
def figure3(lab: Lab) -> Output:
    outcomes = lab.run(follower_grid(lab.corpus, [*DRNNS, "drnn-plus"], WEIBO_INTERVALS))

    heading = "Figure 3. Accuracy by the followers of the replies' authors"
    output = sweep(heading, outcomes, "Followers", "accuracy", joined=False)
    output.notes = [FOLLOWER_NOTE, "Table 3 has the paired differences."]
    return output


if __name__ == "__main__":
    figure3.main()
