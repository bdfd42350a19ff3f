"""RDNN paper, section 5.2, Figure 7: precision by learning rate."""

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import sweep
from rumor_keras.reporting.output import Output
from rumor_keras.runs.grids import TWEET_NETWORKS, tweet_run
from rumor_keras.runs.outcome import best
from rumor_keras.text.vector_files import describe

RATES = (0.001, 0.002, 0.003, 0.004, 0.005)


@experiment(GAJA, KAGGLE)
def figure7(lab: Lab) -> Output:
    vectors = lab.vectors("fasttext")
    outcomes = lab.run(
        {
            (model, rate): tweet_run(lab.corpus, model, vectors=vectors, learning_rate=rate)
            for model in TWEET_NETWORKS
            for rate in RATES
        }
    )

    output = sweep("Figure 7. Precision by learning rate", outcomes, "Learning rate", "precision")
    output.notes = [f"Vectors: {describe(vectors)}.", printed.NOT_AVAILABLE]
    rdnn = best([outcomes["rdnn", rate] for rate in RATES], "precision")
    rival = best(
        [outcome for (model, _), outcome in outcomes.items() if model != "rdnn"], "precision"
    )
    output.claims = {"learning-rate": lab.close_gain(rdnn, rival, "precision")}
    return output


if __name__ == "__main__":
    figure7.main()
