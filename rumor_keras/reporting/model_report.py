"""One page about one model on held-out events, with each of its parts as a file beside it."""

import base64
import io
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from rumor_keras.corpus import RUMOR_CLASSES, Corpus
from rumor_keras.datasets.summary import data_name
from rumor_keras.detector.api import Detector
from rumor_keras.evaluation.metrics import confusion, forecasts, score
from rumor_keras.evaluation.predictions import Predictions
from rumor_keras.reporting import plots
from rumor_keras.reporting.escaping import csv_text
from rumor_keras.reporting.figures import add_footer
from rumor_keras.reporting.pages import write_page
from rumor_keras.reporting.report_files import PAGE, PARTS, require_report_folder
from rumor_keras.reporting.scores import accuracy_of, seen_note
from rumor_keras.reporting.table import Table
from rumor_keras.utils.storage import atomic, write_json, write_text

WORST_SHOWN = 20
# The page stays quick to open. The CSV files have every row, and the whole of each text.
ROWS_SHOWN, CHARACTERS_SHOWN, TOPICS_SHOWN = 3000, 400, 50


class Row(NamedTuple):
    event_id: str
    label: str
    predicted: str
    probability: float  # of the rumor, or with more classes of the likeliest
    topic: str
    text: str
    by_class: list[float]  # with more than two classes, the probability of each


def write_model_report(
    detector: Detector, data: Any, folder: str | os.PathLike[str], threshold: float | None = None
) -> Path:
    """Write a page of a detector's predictions, errors and curves, and return its path.

    Args:
        detector: A trained detector.
        data: Labelled events that it did not train on: a `Corpus`, a name, a path or a DataFrame.
        folder: Where the page and its parts go. An earlier report there is replaced.
        threshold: An event is called a rumor if its probability is above this. By default it is
            the detector's own.

    >>> from rumor_keras import Detector, load_corpus, split
    >>> train, _, test = split(load_corpus("sample-en"))
    >>> write_model_report(Detector("svm").fit(train), test, "report").name
    'evaluation.html'
    """
    corpus = detector.labelled(data)
    require_report_folder(Path(folder), [corpus.name])
    cut = detector.threshold if threshold is None else threshold
    by_deadline = {
        hours: replace(predictions, threshold=cut)
        for hours, predictions in detector.scores_by_deadline(corpus).items()
    }
    scores = {"model": detector.fitted.name, **by_deadline[None].summary()}
    scores["seen_in_training"] = int(detector.seen_in_training(corpus).sum())
    return write_predictions(
        Path(folder), corpus, by_deadline[None], scores, detector.history, by_deadline
    )


def write_predictions(
    folder: Path,
    corpus: Corpus,
    predictions: Predictions,
    scores: dict[str, Any],
    history: dict[str, list[float]],
    by_deadline: Mapping[float | None, Predictions],
) -> Path:
    """`scores` are those of `evaluate` or `train`, for these `predictions` of `corpus`'s events.

    `by_deadline` has the predictions after so many hours. A single deadline is not shown.
    """
    data = data_name(Path(corpus.name).name)  # without its folders, as a page is handed on
    scores, classes = scores | {"data": data}, predictions.classes
    lists, header = _lists(corpus, predictions)
    deadlines = {
        "all" if hours is None else f"{hours:g}": its.summary()
        for hours, its in by_deadline.items()
        if len(by_deadline) > 1
    }
    tables = {
        "topics": _score_table("Topic", classes, _by_topic(corpus, predictions)),
        "deadlines": _score_table("Hours of replies", classes, deadlines),
        "classes": _class_table(predictions),
        "history": _history_table(history),
    }
    pictures = _pictures(predictions, history, deadlines, f"{scores['model']} on {data}")
    texts = {
        f"{name}.csv": csv_text([header, *((*r[:-1], *r.by_class) for r in its)])
        for name, its in lists.items()
    }
    texts |= {f"{name}.csv": t.to_csv(data) for name, t in tables.items() if t.sections}

    # The page comes first, as it marks the folder as a report that may be replaced.
    write_page(
        folder / PAGE,
        "evaluation.html",
        scores=scores,
        classes=classes,
        of_rumors=classes == RUMOR_CLASSES,
        overall=_score_table("", classes, {data: scores}),
        seen=seen_note(scores),
        unknown=int(predictions.unlike_training.sum()),
        pictures={name: base64.b64encode(png).decode() for name, png in pictures.items()},
        tables=tables,
        lists=lists,
        limits={"worst": WORST_SHOWN, "rows": ROWS_SHOWN, "text": CHARACTERS_SHOWN},
        topics_shown=TOPICS_SHOWN,
    )
    write_json(folder / "scores.json", scores, indent=2)
    for name, text in texts.items():
        write_text(folder / name, text)
    for name, png in pictures.items():
        with atomic(folder / f"{name}.png") as file:
            file.write_bytes(png)
    for name in PARTS - {"scores.json", *texts, *(f"{name}.png" for name in pictures)}:
        (folder / name).unlink(missing_ok=True)  # it was about the earlier model
    return folder / PAGE


def _lists(corpus: Corpus, predictions: Predictions) -> tuple[dict[str, list[Row]], list[str]]:
    """Every event and the wrong ones, the worst first, by file name; and the files' header."""
    classes, probabilities = predictions.classes, predictions.probabilities.astype(float).round(6)
    is_two = len(classes) == 2
    columns = (
        corpus.ids,
        np.array(classes, object)[predictions.labels],
        predictions.names,
        forecasts(predictions.labels, probabilities)[1].tolist(),
        corpus.topics,
        corpus.post_texts(corpus.source_posts),
        [[]] * len(corpus) if is_two else probabilities.tolist(),
    )
    rows = [Row(*cells) for cells in zip(*columns, strict=True)]
    wrong = [rows[n] for n in np.flatnonzero(predictions.predicted != predictions.labels)]
    wrong.sort(key=lambda row: row.probability)
    header = list(Row._fields[:-1])
    if not is_two:
        header += [f"probability_{name}" for name in classes]
        return {"predictions": rows, "mistakes": wrong[::-1]}, header
    missed = [row for row in wrong if row.label == classes[1]]
    false_alarms = [row for row in reversed(wrong) if row.label != classes[1]]
    return {"predictions": rows, "missed-rumors": missed, "false-alarms": false_alarms}, header


def _by_topic(corpus: Corpus, predictions: Predictions) -> dict[str, dict[str, Any]]:
    """The largest topic first."""
    if not any(corpus.topics):
        return {}
    topics, which, sizes = np.unique(corpus.topics, return_inverse=True, return_counts=True)
    events = np.split(np.argsort(which, kind="stable"), sizes.cumsum()[:-1])
    return {
        topics[n] or "(no topic)": predictions.take(events[n]).summary()
        for n in np.argsort(-sizes, kind="stable")
    }


def _score_table(heading: str, classes: Sequence[str], groups: dict[str, dict[str, Any]]) -> Table:
    counted = ["Rumors"] * (classes == RUMOR_CLASSES)
    table = Table([heading, "Events", *counted, "Accuracy", "Majority class", "Macro-F1", "AUC"])
    for name, scores in groups.items():
        cells = scores["confusion"]
        rumors = [cells["true_positive"] + cells["false_negative"]] if counted else []
        others = (scores[key] for key in ("majority_accuracy", "macro_f1", "auc"))
        table.add(name, scores["events"], *rumors, accuracy_of(scores), *others)
    return table


def _class_table(predictions: Predictions) -> Table:
    """Empty for rumors and non-rumors, as the main scores are then those of the rumor."""
    table, classes = Table(["Class", "Events", "Precision", "Recall", "F1"]), predictions.classes
    counts = confusion(predictions.labels, predictions.predicted, len(classes))
    for place, name in enumerate(classes) if classes != RUMOR_CLASSES else ():
        scores = (float(score(metric, counts, place)) for metric in ("precision", "recall", "f1"))
        table.add(name, int(counts[place].sum()), *scores)
    return table


def _history_table(history: dict[str, list[float]]) -> Table:
    epochs = len(history.get("loss", ()))
    columns = {name: values for name, values in history.items() if len(values) == epochs}
    table = Table(["Epoch", *columns])
    for epoch, values in enumerate(zip(*columns.values(), strict=True), 1):
        table.add(epoch, *values)
    return table


def _pictures(
    predictions: Predictions,
    history: dict[str, list[float]],
    by_deadline: dict[str, dict[str, Any]],
    caption: str,
) -> dict[str, bytes]:
    pair, classes = (predictions.labels, predictions.probabilities), predictions.classes
    drawings: dict[str, Callable[..., Figure]] = {
        "confusion": partial(
            plots.plot_confusion_matrix, *pair, predictions.threshold, classes=classes
        )
    }
    if len(set(predictions.labels)) > 1:
        drawings["roc"] = partial(plots.plot_roc, *pair, classes=classes)
        drawings["precision-recall"] = partial(plots.plot_precision_recall, *pair, classes=classes)
        drawings["reliability"] = partial(plots.plot_reliability, *pair, classes=classes)
    if history.get("loss"):
        drawings["history"] = partial(plots.plot_history, history)
    if by_deadline:
        accuracies = {hours: accuracy_of(scores) for hours, scores in by_deadline.items()}
        majority = next(iter(by_deadline.values()))["majority_accuracy"]
        drawings["deadlines"] = partial(plots.plot_deadlines, accuracies, majority)
    pictures = {}
    for name, plot in drawings.items():
        figure, png = plot(figure=Figure()), io.BytesIO()
        add_footer(figure, caption)
        figure.savefig(png, format="png", dpi=120, metadata={"Software": None})
        pictures[name] = png.getvalue()
    return pictures
