"""RDNN paper, section 5.2, Figure 8: precision by filter sizes, for the networks that convolve."""

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import sweep
from rumor_keras.reporting.output import Output
from rumor_keras.runs.grids import tweet_run
from rumor_keras.text.vector_files import describe

MODELS = ("cnn", "cnn-bilstm", "rdnn")
WIDTHS = {f"{n}, {n + 1}, {n + 2}": (n, n + 1, n + 2) for n in range(1, 6)}


@experiment(GAJA, KAGGLE)
def figure8(lab: Lab) -> Output:
    vectors = lab.vectors("fasttext")
    outcomes = lab.run(
        {
            (model, name): tweet_run(lab.corpus, model, vectors=vectors, widths=widths)
            for model in MODELS
            for name, widths in WIDTHS.items()
        }
    )

    points = {("rdnn", name): precision for name, precision in printed.FIGURE8.items()}
    heading = "Figure 8. Precision by filter sizes"
    output = sweep(heading, outcomes, "Filter sizes", "precision", points)
    output.notes = [f"Vectors: {describe(vectors)}.", printed.NOT_AVAILABLE]
    output.claims = {"filters": outcomes["rdnn", "4, 5, 6"].score("precision")}
    return output


if __name__ == "__main__":
    figure8.main()
