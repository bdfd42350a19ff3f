"""Not in the papers: our models without each of their parts."""

from dataclasses import replace
from typing import Any

from rumor_keras.datasets.needs import GAJA, KAGGLE, WEIBO
from rumor_keras.evaluation.splits import possible_splits
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.comparisons import MAJORITY, title
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.runs.grids import paper_run

SHIFTED = "folds of other topics or later posts (caution)"
PARTS: dict[str, dict[str, Any]] = {
    "naive Bayes weights (emphasis)": {"emphasis": False},
    "word pairs": {"word_pairs": False},
    "shapes": {"shapes": False},
    SHIFTED: {"caution": False},
}
WHOLE = "nothing"


@experiment(WEIBO, GAJA, KAGGLE)
def ablation(lab: Lab) -> Output:
    model = "drnn-plus" if lab.threads else "rdnn-plus"
    parts = {WHOLE: {}, **PARTS}
    grid = {
        ("", part): paper_run(lab.corpus, lab.threads, model, **off) for part, off in parts.items()
    }
    if lab.threads:
        early = "Trained on whole threads, tested on the source post alone"
        grid[early, WHOLE] = replace(grid["", WHOLE], test_hours=0)
        uncut = replace(grid[early, WHOLE], settings={"early_cuts": False})
        grid[early, "training on cut threads (early_cuts)"] = uncut
    if not lab.threads and "topic" in possible_splits(lab.corpus):
        unseen = "Each topic left out in turn"
        grid |= {
            (unseen, part): replace(grid["", part], split="topic") for part in (WHOLE, SHIFTED)
        }
    outcomes = lab.run(grid)

    table = Table(["Without", "Accuracy", "Change", "Change in macro-F1", "Calibration error"])
    for (section, part), outcome in outcomes.items():
        whole = outcomes[section, WHOLE]
        changes = [
            None if part == WHOLE else outcome.minus(whole, m) for m in ("accuracy", "macro_f1")
        ]
        table.add(part, outcome.score(), *changes, outcome.calibration_error, section=section)
    for section in table.sections:
        majority = outcomes[section, WHOLE].majority.score().value
        table.add(f"all parts: the {MAJORITY.lower()}", majority, None, None, None, section=section)
    note = (
        "The parts were chosen within a training part; this table scores them on the test part. "
        "A word in brackets is the setting that switches the part off."
    )
    return Output(f"Ablation. {title(model)} without each part", table, [note])


if __name__ == "__main__":
    ablation.main()
