"""Not in the papers: our models against the strongest plain baseline, on the same splits."""

from dataclasses import replace

from rumor_keras.datasets.needs import GAJA, KAGGLE, WEIBO
from rumor_keras.evaluation.splits import possible_splits
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.comparisons import MAJORITY, title
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.runs.grids import paper_run
from rumor_keras.runs.outcome import best


@experiment(WEIBO, GAJA, KAGGLE)
def ours(lab: Lab) -> Output:
    model = "drnn-plus" if lab.threads else "rdnn-plus"
    run = paper_run(lab.corpus, lab.threads, model)
    settings = {run.split: (run, "accuracy")}
    if lab.threads and "time" in possible_splits(lab.corpus):
        settings["first 4 hours"] = replace(run, hours=4), "accuracy"
        settings["time"] = replace(run, split="time"), "accuracy"
    if not lab.threads and "topic" in possible_splits(lab.corpus):
        settings["topic"] = replace(run, split="topic"), "macro_f1"
    svms = ["tfidf-svm"] if lab.threads else ["tfidf-svm", "svm"]
    outcomes = lab.run(
        {
            (name, m): replace(r, model=m)
            for name, (r, _) in settings.items()
            for m in (model, *svms)
        }
    )

    columns = [title(model), "Best SVM", "Gain", MAJORITY, "Calibration error"]
    table = Table(["Setting", "Metric", *columns])
    for name, (_, metric) in settings.items():
        own, svm = outcomes[name, model], best([outcomes[name, m] for m in svms], metric)
        scores = own.score(metric), svm.score(metric), own.minus(svm, metric)
        majority = own.majority.score(metric).value
        table.add(name, metric.replace("_f", "-F"), *scores, majority, own.calibration_error)
    note = (
        "The SVM is linear, on TF-IDF, and learns from the training and validation events; for "
        "single posts it is the better of one on raw n-grams and one after the nine rules. "
        "Calibration error is the mean gap between probability and share of rumors, over ten bins."
    )
    return Output("Ours. Against the strongest SVM", table, [note])


if __name__ == "__main__":
    ours.main()
