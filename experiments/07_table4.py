"""DRNN paper, section 3.2, Table 4: the three DRNNs against SVM-TS, GRU-2 and CI."""

from dataclasses import replace

from rumor_keras.datasets.needs import WEIBO
from rumor_keras.lab import PAPER_EPOCHS, Lab, experiment
from rumor_keras.pipeline.filters import Interval
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import (
    EMBEDDING_NOTE,
    FOUR_METRICS,
    LEAK_NOTE,
    OWN_ROWS_NOTE,
    UNFILTERED,
    YOURS,
    four_gains,
    four_scores,
    section,
    title,
)
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.reporting.verdicts import LEAKING
from rumor_keras.runs.grids import (
    DRNNS,
    EMBEDDING_DRNNS,
    LEAKING_DLSTM,
    LONG_RUNS,
    if_followers_known,
)
from rumor_keras.runs.run import Run

RIVALS = ("svm-ts", "gru-2", "ci")
OTHERS = ("tfidf-svm", "majority", "drnn-plus")
LEAK_SECTION = "LEAKING dictionary: not valid results"
LONG_NOTE = (
    f"The paper trains for {PAPER_EPOCHS} epochs. The best of them is the one with the lowest "
    "validation loss."
)


@experiment(WEIBO)
def table4(lab: Lab) -> Output:
    followers = if_followers_known(lab.corpus, Interval(500))
    drnns = {model: Run(model, followers=followers) for model in (*DRNNS, *EMBEDDING_DRNNS)}
    leaking = {f"{model}, leaking": replace(drnns[model], leak=True) for model in DRNNS}
    valid = {model: Run(model) for model in RIVALS} | drnns | {m: Run(m) for m in OTHERS}
    own = lab.run_own_rows(valid)
    outcomes = lab.run(valid | leaking)

    table = Table(["Model", *FOUR_METRICS])
    for name, outcome in own.items():
        model = lab.own_rows[name].model
        gains = four_gains(outcome, outcomes[model])
        table.add(name, *four_scores(outcome), section=YOURS)
        table.add(f"{name} minus {title(model)}", *gains, section=YOURS)
    for model in valid:
        scores = four_scores(outcomes[model], printed.TABLE4.get(model, ()))
        table.add(title(model), *scores, section="Rivals" if model in RIVALS else section(model))
    for name in leaking:
        table.add(title(name), *four_scores(outcomes[name]), section=LEAK_SECTION)
    if lab.preset.long_runs:
        add_long_runs(lab, table, {name: (drnns | leaking)[name] for name in LONG_RUNS})

    filtering = (
        f"The DRNNs read only replies from users with followers in {followers}, as in the paper; "
        "the other models read all replies."
        if followers
        else UNFILTERED
    )
    notes = [filtering, "Printed values are the paper's, on its own corpus."]
    notes += [EMBEDDING_NOTE, LEAK_NOTE]
    notes += [LONG_NOTE] if lab.preset.long_runs else []
    notes += [OWN_ROWS_NOTE] if own else []
    dlstm, embedding = outcomes["dlstm"], outcomes["dlstm-embedding"]
    claims = {
        "dlstm": dlstm.score(),
        "dlstm-embedding": embedding.score(),
        LEAKING: outcomes[LEAKING_DLSTM].score(),
        **{f"beats-{model}": dlstm.minus(outcomes[model]) for model in RIVALS},
        "beats-dsrnn": lab.close_gain(dlstm, outcomes["dsrnn"]),
        "embedding-beats-gru-2": lab.close_gain(embedding, outcomes["gru-2"]),
    }
    heading, majority = "Table 4. Performance of different models", outcomes["majority"].score()
    return Output(heading, table, notes, claims=claims, majority=majority.value)


def add_long_runs(lab: Lab, table: Table, runs: dict[str, Run]) -> None:
    """The best and the last of the paper's epochs, both from one run."""
    grid = {name: replace(run, min_epochs=PAPER_EPOCHS) for name, run in runs.items()}
    for name, outcome in lab.run(grid, seeds=dict.fromkeys(grid, lab.preset.side_seeds)).items():
        heading = f"Trained for {PAPER_EPOCHS} epochs" + f", {LEAK_SECTION}" * outcome.run.leak
        for epoch, scored in (("best", outcome), ("last", outcome.last_epoch)):
            scores = four_scores(scored, printed.TABLE4.get(name, ()))
            table.add(f"{title(name)}, {epoch} epoch", *scores, section=heading)


if __name__ == "__main__":
    table4.main()
