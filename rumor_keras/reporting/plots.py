"""Plots of one model. Each takes labels and scores, so it serves a model from plain `fit` too.

Each returns a matplotlib figure: show it with `plt.show()`, or call its `savefig`.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.calibration import CalibrationDisplay
from sklearn.metrics import ConfusionMatrixDisplay, PrecisionRecallDisplay, RocCurveDisplay

from rumor_keras.errors import InputError
from rumor_keras.evaluation.intervals import Estimate
from rumor_keras.evaluation.metrics import CALIBRATION_BINS, THRESHOLD, as_labels_and_scores
from rumor_keras.networks.attention import Attention
from rumor_keras.reporting.escaping import for_terminal
from rumor_keras.reporting.figures import BLUE, GREY, ORANGE, STYLE, drawable, fonts_for

_SQUARE, _WIDE = (4.4, 4.2), (8.8, 3.6)
_WORDS_A_ROW = 20
_LONGEST_WORD = 24
_ROOM_FOR_LEGEND = 0.2  # a share of rumors above this leaves room under the curve
_WHITE_TEXT_FROM = 0.6  # of the darkest shade
_CHANCE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1}


@contextmanager
def _drawing(figure: Figure | None, size: tuple[float, float]) -> Iterator[Figure]:
    """In our style, without changing that of the user's other plots."""
    with matplotlib.rc_context(STYLE):
        if figure is None:
            from matplotlib import pyplot

            figure = pyplot.figure()
        figure.set_size_inches(size)
        figure.set_layout_engine("constrained")
        yield figure


def _both_classes(labels: Any, scores: Any) -> tuple[np.ndarray, np.ndarray]:
    labels, scores = as_labels_and_scores(labels, scores)
    if labels.all() or not labels.any():
        raise InputError("this curve needs both rumors and non-rumors among the labels")
    return labels, scores


def plot_confusion_matrix(
    labels: Any, scores: Any, threshold: float = THRESHOLD, figure: Figure | None = None
) -> Figure:
    """How many events of each class were put in each class.

    Args:
        labels: 1 for a rumor and 0 for any other event.
        scores: The probabilities of rumor, from `Detector.predict` or `model.predict`.
        threshold: An event is called a rumor if its score is above this.
        figure: An empty figure to draw in. By default pyplot makes one.

    >>> plot_confusion_matrix([0, 1, 1], [0.2, 0.4, 0.9]).savefig("confusion.png")
    """
    labels, scores = as_labels_and_scores(labels, scores)
    with _drawing(figure, _SQUARE) as figure:
        axes = ConfusionMatrixDisplay.from_predictions(
            labels,
            (scores > threshold).astype(int),
            labels=[1, 0],
            display_labels=["rumor", "non-rumor"],
            values_format=",d",
            cmap="Blues",
            colorbar=False,
            im_kw={"vmin": 0},
            ax=figure.subplots(),
        ).ax_
        axes.grid(False)
        axes.set_title(f"Confusion matrix at {np.mean(threshold):.3g}")
    return figure


def plot_roc(labels: Any, scores: Any, figure: Figure | None = None) -> Figure:
    """The share of rumors found against the share of false alarms, over all thresholds.

    Args:
        labels: 1 for a rumor and 0 for any other event.
        scores: The probabilities of rumor, from `Detector.predict` or `model.predict`.
        figure: An empty figure to draw in. By default pyplot makes one.

    >>> plot_roc([0, 1, 1], [0.2, 0.4, 0.9]).savefig("roc.png")
    """
    with _drawing(figure, _SQUARE) as figure:
        shown = RocCurveDisplay.from_predictions(
            *_both_classes(labels, scores),
            plot_chance_level=True,
            chance_level_kw=_CHANCE | {"label": "Chance"},
            ax=figure.subplots(),
        )
        shown.line_.set(color=BLUE, label=f"Model (AUC {shown.roc_auc:.3f})")
        shown.ax_.set(title="ROC curve", xlabel="False positive rate", ylabel="Recall")
        shown.ax_.legend(loc="lower right")
    return figure


def plot_precision_recall(labels: Any, scores: Any, figure: Figure | None = None) -> Figure:
    """The share of flagged events that are rumors against the share of rumors found.

    Args:
        labels: 1 for a rumor and 0 for any other event.
        scores: The probabilities of rumor, from `Detector.predict` or `model.predict`.
        figure: An empty figure to draw in. By default pyplot makes one.

    >>> plot_precision_recall([0, 1, 1], [0.2, 0.4, 0.9]).savefig("precision-recall.png")
    """
    with _drawing(figure, _SQUARE) as figure:
        shown = PrecisionRecallDisplay.from_predictions(
            *_both_classes(labels, scores),
            plot_chance_level=True,
            chance_level_kw=_CHANCE | {"label": "Share of rumors"},
            ax=figure.subplots(),
        )
        shown.line_.set(
            color=BLUE, label=f"Model (average precision {shown.average_precision:.3f})"
        )
        shown.ax_.set(title="Precision and recall", xlabel="Recall", ylabel="Precision")
        shown.ax_.legend(
            loc="lower left" if shown.prevalence_pos_label > _ROOM_FOR_LEGEND else "best"
        )
    return figure


def plot_reliability(labels: Any, scores: Any, figure: Figure | None = None) -> Figure:
    """Whether a probability can be taken at its word: the share of rumors at each probability.

    Each point is a tenth of the events, from the lowest scores to the highest.

    Args:
        labels: 1 for a rumor and 0 for any other event.
        scores: The probabilities of rumor, from `Detector.predict` or `model.predict`.
        figure: An empty figure to draw in. By default pyplot makes one.

    >>> plot_reliability([0, 1, 1], [0.2, 0.4, 0.9]).savefig("reliability.png")
    """
    with _drawing(figure, _SQUARE) as figure:
        axes = CalibrationDisplay.from_predictions(
            *_both_classes(labels, scores),
            n_bins=CALIBRATION_BINS,
            strategy="quantile",
            name="Model",
            color=BLUE,
            marker="o",
            ax=figure.subplots(),
        ).ax_
        axes.set(title="Reliability", xlabel="Mean probability", ylabel="Share of rumors")
        axes.set_aspect("equal")
        axes.legend(loc="best")
    return figure


def plot_history(history: Any, figure: Figure | None = None) -> Figure:
    """Training and validation loss by epoch, and accuracy if it was measured.

    Args:
        history: What `model.fit` returns, or `Detector.history`.
        figure: An empty figure to draw in. By default pyplot makes one.

    >>> plot_history({"loss": [0.7, 0.4], "val_loss": [0.6, 0.5]}).savefig("history.png")
    """
    values = getattr(history, "history", history)
    measured = dict.fromkeys(name.removeprefix("val_") for name in values)
    names = [name for name in measured if name == "loss" or name.endswith("accuracy")]
    if not names:
        raise InputError("this history has no epochs; only a network is trained by epochs")
    names.sort(key=lambda name: name != "loss")
    with _drawing(figure, (_WIDE[0] / 2 * len(names), _WIDE[1])) as figure:
        for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
            parts = (("Training", name, BLUE, "o"), ("Validation", f"val_{name}", ORANGE, "s"))
            for part, key, colour, marker in parts:
                if line := list(values.get(key, ())):
                    epochs = range(1, len(line) + 1)
                    axes.plot(epochs, line, color=colour, marker=marker, ms=4, label=part)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.set(title=name.replace("_", " ").capitalize(), xlabel="Epoch")
            axes.legend()
    return figure


def plot_deadlines(
    accuracies: Mapping[str, Estimate], majority: float, figure: Figure | None = None
) -> Figure:
    """Accuracy with its interval at each deadline, above that of the majority class."""
    values, lows, highs = np.array([(e.value, e.low, e.high) for e in accuracies.values()]).T
    with _drawing(figure, _SQUARE) as figure:
        axes = figure.subplots()
        bars = np.abs([values - lows, highs - values])
        axes.errorbar(list(accuracies), values, bars, color=BLUE, marker="o", label="Model")
        axes.axhline(majority, label="Majority class", **_CHANCE)
        axes.set(title="Accuracy by deadline", xlabel="Hours of replies")
        axes.set_ylabel("Accuracy (bars: 95% interval)")
        bottom, top = axes.get_ylim()
        axes.set_ylim(bottom - (top - bottom) / 6, top)  # room for the legend
        axes.legend(loc="lower center", ncols=2)
    return figure


def plot_attention(attention: Attention, figure: Figure | None = None) -> Figure:
    """A heat map of the weight that each attention layer gives to each word of a post.

    Args:
        attention: One item of `Detector.attention` or of `attention_weights`.
        figure: An empty figure to draw in. By default pyplot makes one.

    >>> attention = Attention(["school", "close"], {"conv_attention": [0.3, 0.7]})
    >>> plot_attention(attention).savefig("attention.png")
    """
    if not attention.words or not attention.weights:
        raise InputError(
            "the nine rules leave no word of this post, so it has no attention to show"
        )
    words = [for_terminal(word)[:_LONGEST_WORD] for word in attention.words]
    fonts, weights = fonts_for("".join(words)), np.array(list(attention.weights.values()))
    starts, width = range(0, len(words), _WORDS_A_ROW), min(len(words), _WORDS_A_ROW)
    size = (2.6 + 0.5 * width, (1.2 + 0.4 * len(weights)) * len(starts))
    with _drawing(figure, size) as figure:
        for start, axes in zip(
            starts, figure.subplots(len(starts), squeeze=False)[:, 0], strict=True
        ):
            part, its_words = weights[:, start : start + width], words[start : start + width]
            axes.imshow(part, cmap="Oranges", vmin=0, vmax=attention.darkest, aspect="auto")
            for (row, column), weight in np.ndenumerate(part):
                colour = "white" if weight > _WHITE_TEXT_FROM * attention.darkest else "black"
                axes.text(
                    column, row, f"{weight:.2f}", ha="center", va="center", color=colour, size=8
                )
            labels = [drawable(word, fonts) for word in its_words]
            slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
            axes.set_xticks(range(len(labels)), labels, family=fonts, parse_math=False, **slanted)
            axes.set_yticks(range(len(weights)), list(attention.weights), parse_math=False)
            axes.set_xlim(-0.5, width - 0.5)
            axes.set_frame_on(False)
            axes.grid(False)
    return figure
