"""DRNN paper, section 3.3, Figure 4: early detection, with a model trained for each deadline."""

from collections.abc import Mapping
from dataclasses import replace

from matplotlib.figure import Figure

from rumor_keras.datasets.needs import WEIBO
from rumor_keras.lab import PAPER_EPOCHS, Lab, experiment
from rumor_keras.pipeline.filters import Interval, require_reply_times
from rumor_keras.reporting import figures, printed
from rumor_keras.reporting.comparisons import (
    EMBEDDING_NOTE,
    LEAK_NOTE,
    UNFILTERED,
    draw_sweep,
    majority_score,
    sweep_table,
    title,
)
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Beside, Cell, Table
from rumor_keras.runs.grids import (
    DRNNS,
    EMBEDDING_DRNNS,
    LEAKING_DLSTM,
    LEARNING_DRNN,
    LONG_RUNS,
    if_followers_known,
)
from rumor_keras.runs.outcome import Outcome
from rumor_keras.runs.run import Run

DEADLINES = (0, 1, 4, 8, 12, 24, 48, 72, 96)
EARLY, LATE = 4, 48  # the ends of the printed rise
MODELS = (*DRNNS, *EMBEDDING_DRNNS, "gru-2", "drnn-plus", LEAKING_DLSTM)
# These are run only at the deadlines for which the paper prints a value.
FEWER_DEADLINES = ("dsrnn-embedding", "dgru-embedding", LEAKING_DLSTM)
# These get a table's seeds, as a claim or a note rests on them. The other points are many and slow.
MAIN_POINTS = (
    *((model, EARLY) for model in ("dlstm", "gru-2")),
    *((model, hours) for model in (LEARNING_DRNN, LEAKING_DLSTM) for hours in (EARLY, LATE)),
    *((LEARNING_DRNN, 0), (LEARNING_DRNN, 1)),
    *(("drnn-plus", hours) for hours in DEADLINES),
)
SIZE = (12.0, 8.0)
MARKERS_A_CURVE = 8
PRINTED_MARKERS = ("kD", "ks")


@experiment(WEIBO)
def figure4(lab: Lab) -> Output:
    require_reply_times(lab.corpus)
    followers = if_followers_known(lab.corpus, Interval(501))

    def run(model: str, hours: int) -> Run:
        if model == LEAKING_DLSTM:
            return replace(run("dlstm", hours), leak=True)
        if not hours:  # a reply can be dated at or before its source
            return Run(model, sources_only=True)
        is_drnn = model in (*DRNNS, *EMBEDDING_DRNNS)
        return Run(model, hours=hours, followers=followers if is_drnn else None)

    grid = {
        (model, hours): run(model, hours)
        for model in MODELS
        for hours in (printed.FIGURE4 if model in FEWER_DEADLINES else DEADLINES)
    }
    side = {key: lab.preset.side_seeds for key in grid if key not in MAIN_POINTS}
    outcomes = lab.run(grid, seeds=side)
    close = [(LEARNING_DRNN, EARLY), (LEARNING_DRNN, LATE)]
    outcomes |= lab.run_for_claims({key: outcomes[key] for key in close})

    points = {("dlstm", hours): accuracy for hours, accuracy in printed.FIGURE4.items()}
    table = sweep_table(outcomes, "Deadline in hours", "accuracy", points)
    for before, after in ((0, 1), (0, EARLY), (EARLY, LATE), (EARLY, DEADLINES[-1])):
        gains = [
            outcomes[m, after].minus(outcomes[m, before])
            if (m, before) in outcomes and (m, after) in outcomes
            else None
            for m in MODELS
        ]
        table.add(f"{after} over {before}", *gains, section="Gain")

    curves = {model: outcomes[model, printed.FIGURE4_LOSS_HOURS] for model in LONG_RUNS}
    if lab.preset.long_runs:
        long = {m: replace(outcome.run, min_epochs=PAPER_EPOCHS) for m, outcome in curves.items()}
        curves = lab.run(long, seeds=dict.fromkeys(long, lab.preset.side_seeds))
        add_long_runs(table, curves)

    output = Output(
        "Figure 4. Early detection", table, figure=draw_early_detection(outcomes, curves)
    )
    output.more_numbers["loss"] = loss_table(curves)
    output.majority = majority_score(outcomes)
    output.notes = [
        "The DRNNs read only replies from users with more than 500 followers."
        if followers
        else UNFILTERED,
        "Hour 0 is the source post alone. Groups and vocabulary are made after the cut. A loss "
        "curve ends where training stopped. The paper does not say whether its loss is that of "
        "training or of testing.",
        EMBEDDING_NOTE,
        LEAK_NOTE,
    ]
    learning = outcomes[LEARNING_DRNN, EARLY]
    output.claims = {
        "early": outcomes["dlstm", EARLY].score(),
        "early-embedding": learning.score(),
        "early-rise": outcomes[LEARNING_DRNN, LATE].minus(learning),
        "early-gru-2": outcomes["dlstm", EARLY].minus(outcomes["gru-2", EARLY]),
        "early-ours": outcomes["drnn-plus", EARLY].score(),
    }
    return output


def add_long_runs(table: Table, curves: dict[str, Outcome]) -> None:
    rows: dict[str, dict[str, Cell]] = {
        "accuracy, best epoch": {m: outcome.score() for m, outcome in curves.items()},
        "accuracy, last epoch": {m: outcome.last_epoch.score() for m, outcome in curves.items()},
    }
    for (models, epoch), loss in printed.FIGURE4_LOSSES.items():
        for part in ("training", "validation"):
            rows[f"{part} loss, epoch {epoch}"] = {
                model: Beside(
                    (o.losses if part == "training" else o.validation_losses)[epoch - 1],
                    loss if model in models else None,
                )
                for model, o in curves.items()
            }
    heading = f"At {printed.FIGURE4_LOSS_HOURS} hours, trained for {PAPER_EPOCHS} epochs"
    for name, cells in rows.items():
        table.add(name, *map(cells.get, MODELS), section=heading)


def loss_table(curves: dict[str, Outcome]) -> Table:
    table = Table(["Model", "Deadline in hours", "Epoch", "Training loss", "Validation loss"])
    for model, outcome in curves.items():
        for epoch, losses in enumerate(
            zip(outcome.losses, outcome.validation_losses, strict=True), 1
        ):
            table.add(title(model), printed.FIGURE4_LOSS_HOURS, epoch, *losses)
    return table


def draw_early_detection(
    outcomes: Mapping[tuple[str, int], Outcome], curves: Mapping[str, Outcome]
) -> Figure:
    """`outcomes` are keyed by model and deadline, and `curves` by model."""
    figure, (others, training, as_printed, validation) = figures.new_figure(2, SIZE, rows=2)
    points = {("dlstm", hours): accuracy for hours, accuracy in printed.FIGURE4.items()}
    x_label = "Deadline in hours (0 is the source post alone)"
    plain = {key: outcome for key, outcome in outcomes.items() if key[0] in DRNNS}
    rest = {key: outcome for key, outcome in outcomes.items() if key not in plain}
    draw_sweep(others, rest, x_label, "accuracy", points)
    draw_sweep(as_printed, plain, x_label, "accuracy", {})
    figures.mark_majority(as_printed, majority_score(outcomes))
    others.set_title("(a) Accuracy: the other models")
    as_printed.set_title("(a) Accuracy: the DRNNs as described")

    for model, outcome in curves.items():
        for axes, losses in ((training, outcome.losses), (validation, outcome.validation_losses)):
            every = max(len(losses) // MARKERS_A_CURVE, 1)
            epochs = range(1, len(losses) + 1)
            axes.plot(epochs, losses, markevery=every, markersize=5, **figures.style(model))
    for axes, part in ((training, "Training"), (validation, "Validation")):
        losses_printed = zip(printed.FIGURE4_LOSSES.items(), PRINTED_MARKERS, strict=True)
        marks = []
        for ((models, epoch), loss), marker in losses_printed:
            label = f"{' and '.join(map(title, models))},\nprinted loss {loss}"
            marks += axes.plot(epoch, loss, marker, markersize=8, zorder=5, label=label)
        axes.set_title(f"(b) {part} loss at {printed.FIGURE4_LOSS_HOURS} hours")
        axes.set(xlabel="Epoch", ylabel=f"{part} loss, first seed", ylim=(0, None))

    handles = [h for axes in (as_printed, others) for h in axes.get_legend_handles_labels()[0]]
    training.legend(handles=handles + marks, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


if __name__ == "__main__":
    figure4.main()
