"""RDNN paper, section 5.2, Figure 6: precision by batch size."""

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import sweep
from rumor_keras.reporting.output import Output
from rumor_keras.runs.grids import TWEET_NETWORKS, tweet_run
from rumor_keras.text.vector_files import describe

BATCH_SIZES = (50, 100, 150, 200, 250)


@experiment(GAJA, KAGGLE)
def figure6(lab: Lab) -> Output:
    vectors = lab.vectors("fasttext")
    outcomes = lab.run(
        {
            (model, size): tweet_run(lab.corpus, model, vectors=vectors, batch_size=size)
            for model in TWEET_NETWORKS
            for size in BATCH_SIZES
        }
    )

    output = sweep("Figure 6. Precision by batch size", outcomes, "Batch size", "precision")
    output.notes = [f"Vectors: {describe(vectors)}.", printed.NOT_AVAILABLE]
    smallest, largest = outcomes["rdnn", BATCH_SIZES[0]], outcomes["rdnn", BATCH_SIZES[-1]]
    output.claims = {"batch-size": largest.minus(smallest, "precision")}
    return output


if __name__ == "__main__":
    figure6.main()
