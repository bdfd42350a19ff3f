"""DRNN paper, section 3.3, Figure 4: early detection, with a model trained for each deadline."""

from rumor_keras.datasets.needs import WEIBO
from rumor_keras.lab import Lab, experiment
from rumor_keras.pipeline.filters import Interval, require_reply_times
from rumor_keras.reporting import figures, printed
from rumor_keras.reporting.comparisons import UNFILTERED, sweep, title
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.runs.grids import DRNNS, if_followers_known
from rumor_keras.runs.run import Run

DEADLINES = (4, 8, 12, 24, 48, 72, 96)
MODELS = (*DRNNS, "gru-2", "drnn-plus")


@experiment(WEIBO)
def figure4(lab: Lab) -> Output:
    require_reply_times(lab.corpus)
    followers = if_followers_known(lab.corpus, Interval(501))
    outcomes = lab.run(
        {
            (model, hours): Run(model, hours=hours, followers=followers if model in DRNNS else None)
            for model in MODELS
            for hours in DEADLINES
        }
    )

    points = {("dlstm", hours): accuracy for hours, accuracy in printed.FIGURE4.items()}
    heading = "Figure 4. Early detection"
    output = sweep(heading, outcomes, "Deadline in hours", "accuracy", points, panels=2)
    first, last = DEADLINES[0], DEADLINES[-1]
    gains = [outcomes[model, last].minus(outcomes[model, first]) for model in MODELS]
    output.table.add(f"{last} over {first}", *gains, section="Gain")

    losses = Table(["Model", "Deadline in hours", "Epoch", "Training loss"])
    for (model, hours), outcome in outcomes.items():
        for epoch, loss in enumerate(outcome.losses, 1):
            losses.add(title(model), hours, epoch, loss)
    output.more_numbers["loss"] = losses

    assert output.figure is not None
    accuracy_axes, loss_axes = output.figure.axes
    accuracy_axes.set_title("(a) Accuracy")
    for model in DRNNS:
        for hours, line in ((first, "-"), (last, ":")):
            curve = outcomes[model, hours].losses
            loss_axes.plot(range(1, len(curve) + 1), curve, line, ms=3, **figures.style(model))
    loss_axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    loss_axes.set_title(f"(b) Loss at {first} hours (solid) and {last} hours (dotted)")
    loss_axes.set(xlabel="Epoch", ylabel="Training loss, first seed")

    output.notes = [
        "The three DRNNs read only replies from users with more than 500 followers."
        if followers
        else UNFILTERED,
        "Groups and vocabulary are made after the cut. A loss curve ends where training stopped.",
    ]
    output.claims = {
        "early": outcomes["dlstm", first].score(),
        "early-gru-2": outcomes["dlstm", first].minus(outcomes["gru-2", first]),
        "early-ours": outcomes["drnn-plus", first].score(),
    }
    return output


if __name__ == "__main__":
    figure4.main()
