"""Tables and figures that several experiments draw in the same way."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from rumor_keras.corpus import Corpus
from rumor_keras.detector.registry import MODELS
from rumor_keras.pipeline.filters import Interval
from rumor_keras.reporting.names import title as title
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Beside, Cell, Table
from rumor_keras.runs.grids import ALL_DATA, CONTROL, EMBEDDING_DRNNS
from rumor_keras.runs.outcome import Outcome

FOUR_METRICS = {"Accuracy": "accuracy", "Precision": "precision", "Recall": "recall", "F1": "f1"}
AS_PRINTED, OURS, BASELINES = "As the paper describes them", "Ours, not the paper's", "Baselines"
WITH_EMBEDDING = "With an embedding, which the paper's Table 2 lacks"
YOURS = "Your own models"
MAJORITY = title("majority")
OWN_ROWS_NOTE = (
    "Your own models are tested on the same events, with the same seeds, as the rows that they are "
    "compared with. A difference whose interval includes 0 may be luck."
)
UNFILTERED = "This corpus has no follower counts for replies, so the paper's filter is not applied."
EMBEDDING_NOTE = (
    "The paper's Table 2 feeds word indices to a dense layer as plain numbers, but its abstract "
    "speaks of embedding layers. The models with an embedding have one more layer, which averages "
    "the embeddings of each group's words. All else is as printed."
)
LEAK_NOTE = (
    "The leaking models number the words in order of first appearance over all events, test events "
    "included, one class after the other, so that the size of an index gives the label away. We "
    "do not know how the authors built their dictionary; these figures show only what such a leak "
    "is worth, and are no measure of detection."
)
FOLLOWER_NOTE = (
    "Every subset scores the same events. The random control keeps, in each event, as many replies "
    "as the top interval does, and so tells followers from volume. The source post stays and can "
    "hide what the replies do, so the model on replies alone is trained and tested without it."
)


def section(model: str) -> str:
    if model in EMBEDDING_DRNNS:
        return WITH_EMBEDDING
    return {"printed": AS_PRINTED, "ours": OURS, "baseline": BASELINES}[MODELS[model].kind]


def four_scores(outcome: Outcome, printed: Sequence[float | None] = ()) -> list[Beside]:
    beside = [*printed, *[None] * (4 - len(printed))]
    metrics = FOUR_METRICS.values()
    return [Beside(outcome.score(m), value) for m, value in zip(metrics, beside, strict=True)]


def four_gains(outcome: Outcome, other: Outcome) -> list[Cell]:
    return [outcome.minus(other, metric) for metric in FOUR_METRICS.values()]


def majority_score(outcomes: Mapping[Any, Outcome], metric: str = "accuracy") -> float:
    """The majority class's score, for outcomes that share their test events."""
    most_seeds = max(outcomes.values(), key=lambda outcome: len(outcome.results))
    return most_seeds.majority.score(metric).value


def sweep_table(
    outcomes: Mapping[tuple[str, Any], Outcome],
    x_label: str,
    metric: str,
    printed: Mapping[tuple[str, Any], float],
) -> Table:
    """A row for each value of a setting and a column for each model, which are the two keys."""
    models, ticks = _models_and_ticks(outcomes)
    table = Table([x_label, *map(title, models)])
    for tick in ticks:
        scores = [
            Beside(outcomes[m, tick].score(metric), printed.get((m, tick)))
            if (m, tick) in outcomes
            else None
            for m in models
        ]
        table.add(str(tick), *scores)
    if metric == "accuracy":
        table.add(MAJORITY, *[majority_score(outcomes)] * len(models))
    return table


def draw_sweep(
    axes: Any,
    outcomes: Mapping[tuple[str, Any], Outcome],
    x_label: str,
    metric: str,
    printed: Mapping[tuple[str, Any], float],
    joined: bool = True,
) -> None:
    from rumor_keras.reporting import figures

    models, ticks = _models_and_ticks(outcomes)
    lines = {
        m: [outcomes[m, tick].score(metric) if (m, tick) in outcomes else None for tick in ticks]
        for m in models
    }
    figures.plot_models(axes, lines, ticks, (x_label, metric.capitalize()), joined)
    for model in dict.fromkeys(model for model, _ in printed):
        points = {ticks.index(tick): value for (m, tick), value in printed.items() if m == model}
        figures.mark_printed(axes, points, f"{title(model)}, printed")


def sweep(
    heading: str,
    outcomes: Mapping[tuple[str, Any], Outcome],
    x_label: str,
    metric: str,
    printed: Mapping[tuple[str, Any], float] | None = None,
    joined: bool = True,
    panels: int = 1,
    size: tuple[float, float] | None = None,
) -> Output:
    """`metric` against a setting, a line for each model; `outcomes` is keyed by the two.

    Any `panels` after the first are left empty for the caller.
    """
    from rumor_keras.reporting import figures

    figure, (axes, *_) = figures.new_figure(panels, size)
    draw_sweep(axes, outcomes, x_label, metric, printed or {}, joined)
    if metric == "accuracy":
        figures.mark_majority(axes, majority_score(outcomes))
    figures.add_legend(figure)
    return Output(heading, sweep_table(outcomes, x_label, metric, printed or {}), figure=figure)


def _models_and_ticks(outcomes: Mapping[tuple[str, Any], Outcome]) -> tuple[list[str], list[Any]]:
    """The ticks are in the order of the model that has the most."""
    counts = Counter(model for model, _ in outcomes)
    fullest_first = sorted(outcomes, key=lambda key: -counts[key[0]])
    return list(counts), list(dict.fromkeys(tick for _, tick in fullest_first))


def follower_table(
    corpus: Corpus,
    outcomes: Mapping[tuple[str, str], Outcome],
    intervals: Sequence[Interval],
    printed_replies: Mapping[str, int],
    printed_dlstm: Mapping[str, float],
) -> Table:
    """Subset, replies, share and each model's accuracy; then the top interval against the rest."""
    printed = {("dlstm", subset): accuracy for subset, accuracy in printed_dlstm.items()}
    accuracies = sweep_table(outcomes, "Followers", "accuracy", printed)
    table = Table(["Followers", "Replies", "Share", *accuracies.columns[1:]])
    followers, top = corpus.followers[~corpus.is_source], str(intervals[-1])
    replies = {str(interval): int(interval.holds(followers).sum()) for interval in intervals}
    replies |= {ALL_DATA: len(followers), CONTROL: replies[top]}
    *subsets, (_, *majority) = accuracies.sections[""]
    for subset, *scores in subsets:
        count = replies[str(subset)]
        size = Beside(count, printed_replies.get(str(subset)))
        table.add(subset, size, count / len(followers), *scores, section="Accuracy")
    table.add(MAJORITY, None, None, *majority, section="Accuracy")
    models, _ = _models_and_ticks(outcomes)
    for other in (str(intervals[0]), ALL_DATA, CONTROL):
        gains = [outcomes[m, top].minus(outcomes[m, other]) for m in models]
        table.add(other, None, None, *gains, section=f"Gain of {top} over")
    return table
