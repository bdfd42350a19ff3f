"""Tables and figures that several experiments draw in the same way."""

from collections.abc import Mapping, Sequence
from typing import Any

from rumor_keras.corpus import Corpus
from rumor_keras.detector.registry import MODELS
from rumor_keras.pipeline.filters import Interval
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Beside, Table
from rumor_keras.runs.grids import ALL_DATA, CONTROL
from rumor_keras.runs.outcome import Outcome

FOUR_METRICS = {"Accuracy": "accuracy", "Precision": "precision", "Recall": "recall", "F1": "f1"}
AS_PRINTED, OURS, BASELINES = "As the paper describes them", "Ours, not the paper's", "Baselines"
YOURS = "Your own models"
OWN_ROWS_NOTE = (
    "Your own models are tested on the same events, with the same seeds, as the rows that they are "
    "compared with. A difference whose interval includes 0 may be luck."
)
UNFILTERED = "This corpus has no follower counts for replies, so the paper's filter is not applied."
FOLLOWER_NOTE = (
    "The source post always stays, so every row scores the same events. The random control keeps, "
    "in each event, as many replies as the top interval does: it tells followers from volume."
)


def title(model: str) -> str:
    return MODELS[model].title


def section(model: str) -> str:
    return {"printed": AS_PRINTED, "ours": OURS, "baseline": BASELINES}[MODELS[model].kind]


def four_scores(outcome: Outcome, printed: Sequence[float | None] = ()) -> list[Beside]:
    beside = [*printed, *[None] * (4 - len(printed))]
    metrics = FOUR_METRICS.values()
    return [Beside(outcome.score(m), value) for m, value in zip(metrics, beside, strict=True)]


def sweep(
    heading: str,
    outcomes: Mapping[tuple[str, Any], Outcome],
    x_label: str,
    metric: str,
    printed: Mapping[tuple[str, Any], float] | None = None,
    joined: bool = True,
    panels: int = 1,
) -> Output:
    """`metric` against a setting, a line for each model; `outcomes` is keyed by the two."""
    from rumor_keras.reporting import figures

    printed = printed or {}
    models = list(dict.fromkeys(model for model, _ in outcomes))
    ticks = list(dict.fromkeys(tick for _, tick in outcomes))
    lines = {model: [outcomes[model, tick].score(metric) for tick in ticks] for model in models}
    table = Table([x_label, *map(title, models)])
    for place, tick in enumerate(ticks):
        table.add(str(tick), *(Beside(lines[m][place], printed.get((m, tick))) for m in models))
    figure, axes = figures.new_figure(panels)
    figures.plot_models(axes[0], lines, ticks, (x_label, metric.capitalize()), joined)
    for model in dict.fromkeys(model for model, _ in printed):
        points = {ticks.index(tick): value for (m, tick), value in printed.items() if m == model}
        figures.mark_printed(axes[0], points, f"{title(model)}, printed")
    figures.add_legend(figure)
    return Output(heading, table, figure=figure)


def follower_table(
    corpus: Corpus,
    outcomes: Mapping[tuple[str, str], Outcome],
    intervals: Sequence[Interval],
    printed_replies: Mapping[str, int],
    printed_dlstm: Mapping[str, float],
) -> Table:
    """Subset, replies, share and each model's accuracy; then the top interval against the rest."""
    models = list(dict.fromkeys(model for model, _ in outcomes))
    table = Table(["Followers", "Replies", "Share", *map(title, models)])
    followers, top = corpus.followers[~corpus.is_source], str(intervals[-1])
    replies = {str(interval): int(interval.holds(followers).sum()) for interval in intervals}
    replies |= {ALL_DATA: len(followers), CONTROL: replies[top]}
    for subset, count in replies.items():
        beside = {"dlstm": printed_dlstm.get(subset)}
        scores = [Beside(outcomes[m, subset].score(), beside.get(m)) for m in models]
        size = Beside(count, printed_replies.get(subset))
        table.add(subset, size, count / len(followers), *scores, section="Accuracy")
    for other in (str(intervals[0]), ALL_DATA, CONTROL):
        gains = [outcomes[m, top].minus(outcomes[m, other]) for m in models]
        table.add(other, None, None, *gains, section=f"Gain of {top} over")
    return table
