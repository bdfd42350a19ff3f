"""DRNN paper, section 3.1, Figure 3: accuracy on each follower subset."""

from rumor_keras.datasets.needs import WEIBO_WITH_FOLLOWERS
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.comparisons import EMBEDDING_NOTE, FOLLOWER_NOTE, sweep
from rumor_keras.reporting.output import Output
from rumor_keras.reproduction.followers import PHEME_FOR_WEIBO, weibo_follower_outcomes


@experiment(WEIBO_WITH_FOLLOWERS, PHEME_FOR_WEIBO)
def figure3(lab: Lab) -> Output:
    outcomes = weibo_follower_outcomes(lab)

    heading = "Figure 3. Accuracy by the followers of the replies' authors"
    output = sweep(heading, outcomes, "Followers", "accuracy", joined=False, size=(11, 4.8))
    output.notes = [FOLLOWER_NOTE, EMBEDDING_NOTE, "Table 3 has the paired differences."]
    return output


if __name__ == "__main__":
    figure3.main()
