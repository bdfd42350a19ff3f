"""Not in the papers: the printed model, ours and the SVM under harder splits."""

from dataclasses import replace

from rumor_keras.datasets.needs import GAJA, KAGGLE, WEIBO
from rumor_keras.evaluation.splits import possible_splits
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.comparisons import MAJORITY, title
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.runs.grids import paper_run


@experiment(WEIBO, GAJA, KAGGLE, multiclass=True)
def robustness(lab: Lab) -> Output:
    models = ["dlstm", "drnn-plus"] if lab.threads else ["rdnn", "rdnn-plus"]
    models.append("tfidf-svm")
    splits = [split for split in possible_splits(lab.corpus) if split != "cross-validation"]
    outcomes = lab.run(
        {
            (split, model): replace(paper_run(lab.corpus, lab.threads, model), split=split)
            for split in splits
            for model in models
        }
    )

    table = Table(["Split", *map(title, models), MAJORITY])
    for section, metric in (("Accuracy", "accuracy"), ("Macro-F1", "macro_f1")):
        for split in splits:
            scores = [outcomes[split, model].score(metric) for model in models]
            majority = outcomes[split, models[0]].majority.score(metric)
            table.add(split, *scores, majority, section=section)
    note = (
        "grouped keeps near-duplicates together, time tests the newest of each class, and topic "
        "leaves each topic out in turn. A split that the corpus has no column for is not shown."
    )
    return Output("Robustness. Harder splits", table, [note])


if __name__ == "__main__":
    robustness.main()
