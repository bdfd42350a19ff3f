"""RDNN paper, section 5.1, Table 7: four classical models on TF-IDF and on counts."""

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import MAJORITY, majority_score, title
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Beside, Table
from rumor_keras.runs.grids import classical_grid


@experiment(GAJA, KAGGLE)
def table7(lab: Lab) -> Output:
    outcomes = lab.run(classical_grid(lab.corpus))

    table = Table(["Model", "TF-IDF", "Counts"])
    for model in dict.fromkeys(model for model, _ in outcomes):
        keys = [(model, "tfidf"), (model, "counts")]
        table.add(title(model), *(Beside(outcomes[k].score(), printed.TABLE7.get(k)) for k in keys))
    table.add(MAJORITY, *[majority_score(outcomes)] * 2)
    notes = ["Unigrams and bigrams, after the nine rules.", printed.NOT_AVAILABLE]
    return Output("Table 7. Accuracy of classical models", table, notes)


if __name__ == "__main__":
    table7.main()
