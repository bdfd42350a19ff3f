"""Draws Figure 4: accuracy by deadline on the left, and loss by epoch on the right."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from rumor_keras.reporting import figures, printed
from rumor_keras.reporting.comparisons import draw_sweep, majority_score, title
from rumor_keras.runs.grids import DRNNS
from rumor_keras.runs.outcome import Outcome

_SIZE = (12.0, 8.0)
_MARKERS_A_CURVE = 8
_PRINTED_MARKERS = ("kD", "ks")


def draw_early_detection(
    outcomes: Mapping[tuple[str, int], Outcome], curves: Mapping[str, Outcome]
) -> Figure:
    """`outcomes` are keyed by model and deadline, and `curves` by model."""
    figure, (others, training, as_printed, validation) = figures.new_figure(2, _SIZE, rows=2)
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
            every = max(len(losses) // _MARKERS_A_CURVE, 1)
            epochs = range(1, len(losses) + 1)
            axes.plot(epochs, losses, markevery=every, markersize=5, **figures.style(model))
    for axes, part in ((training, "Training"), (validation, "Validation")):
        losses_printed = zip(printed.FIGURE4_LOSSES.items(), _PRINTED_MARKERS, strict=True)
        marks = []
        for ((models, epoch), loss), marker in losses_printed:
            label = f"{' and '.join(map(title, models))},\nprinted loss {loss}"
            marks += axes.plot(epoch, loss, marker, markersize=8, zorder=5, label=label)
        axes.set_title(f"(b) {part} loss at {printed.FIGURE4_LOSS_HOURS} hours")
        axes.set(xlabel="Epoch", ylabel=f"{part} loss, first seed", ylim=(0, None))

    handles = [h for axes in (as_printed, others) for h in axes.get_legend_handles_labels()[0]]
    training.legend(handles=handles + marks, loc="upper left", bbox_to_anchor=(1, 1))
    return figure
