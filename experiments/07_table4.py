"""DRNN paper, section 3.2, Table 4: the three DRNNs against SVM-TS, GRU-2 and CI."""

from rumor_keras.datasets.needs import WEIBO
from rumor_keras.lab import Lab, experiment
from rumor_keras.pipeline.filters import Interval
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import (
    FOUR_METRICS,
    OWN_ROWS_NOTE,
    UNFILTERED,
    YOURS,
    four_scores,
    section,
    title,
)
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.runs.grids import DRNNS, if_followers_known
from rumor_keras.runs.run import Run

RIVALS = ("svm-ts", "gru-2", "ci")
OTHERS = ("tfidf-svm", "majority", "drnn-plus")
LEAK = (
    "The leaking rows number the words in order of first appearance over all events, test events "
    "included, one class after the other, so that the size of an index gives the label away. We "
    "do not know how the authors built their dictionary; the rows show only what such a leak is "
    "worth, and are no measure of detection."
)


@experiment(WEIBO)
def table4(lab: Lab) -> Output:
    followers = if_followers_known(lab.corpus, Interval(500))
    grid = {f"leaking {model}": Run(model, followers=followers, leak=True) for model in DRNNS}
    grid |= {model: Run(model, followers=followers) for model in DRNNS}
    grid |= {model: Run(model) for model in (*RIVALS, *OTHERS)}
    own = lab.run_own_rows({model: grid[model] for model in (*DRNNS, *RIVALS, *OTHERS)})
    outcomes = lab.run(grid)

    table = Table(["Model", *FOUR_METRICS])
    for name, outcome in own.items():
        model = lab.own_rows[name].model
        gains = [outcome.minus(outcomes[model], metric) for metric in FOUR_METRICS.values()]
        table.add(name, *four_scores(outcome), section=YOURS)
        table.add(f"{name} minus {title(model)}", *gains, section=YOURS)
    for model in (*RIVALS, *DRNNS, *OTHERS):
        scores = four_scores(outcomes[model], printed.TABLE4.get(model, ()))
        table.add(title(model), *scores, section="Rivals" if model in RIVALS else section(model))
    for model in DRNNS:
        scores = four_scores(outcomes[f"leaking {model}"])
        table.add(
            f"{title(model)}, leaking", *scores, section="LEAKING dictionary: not valid results"
        )

    filtering = (
        f"The three DRNNs read only replies from users with followers in {followers}, as in the "
        "paper; the other models read all replies."
        if followers
        else UNFILTERED
    )
    dlstm = outcomes["dlstm"]
    claims = {f"beats-{model}": dlstm.minus(outcomes[model]) for model in (*RIVALS, "dsrnn")}
    notes = [filtering, "Printed values are the paper's, on its own corpus.", LEAK]
    notes += [OWN_ROWS_NOTE] if own else []
    heading = "Table 4. Performance of different models"
    return Output(heading, table, notes, claims={"dlstm": dlstm.score(), **claims})


if __name__ == "__main__":
    table4.main()
