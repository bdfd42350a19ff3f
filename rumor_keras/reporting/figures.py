"""One style for every figure: Okabe and Ito's colours, and a marker of its own for each model."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rumor_keras.detector.registry import MODELS
from rumor_keras.evaluation.intervals import Estimate
from rumor_keras.utils.storage import atomic

BLUE, ORANGE, GREEN, PINK = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
SKY, RED, GREY = "#56B4E9", "#D55E00", "#666666"
# Models that can share a figure never share a colour.
_STYLES = {
    "dsrnn": (ORANGE, "v"),
    "dgru": (GREEN, "s"),
    "dlstm": (BLUE, "o"),
    "gru-2": (PINK, "D"),
    "cnn": (ORANGE, "v"),
    "lstm": (GREEN, "s"),
    "bilstm": (SKY, "^"),
    "cnn-bilstm": (PINK, "D"),
    "rdnn": (BLUE, "o"),
    "drnn-plus": (RED, "P"),
    "rdnn-plus": (RED, "P"),
}
_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Microsoft YaHei",
    "SimHei",
)
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a post's $x$ is not a formula
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "pdf.fonttype": 42,
}


def new_figure(
    panels: int = 1, size: tuple[float, float] | None = None
) -> tuple[Figure, list[Axes]]:
    matplotlib.rcParams.update(_STYLE)
    figure = Figure(figsize=size or (4.4 + 3.8 * panels, 4.6), layout="constrained")
    return figure, list(figure.subplots(1, panels, squeeze=False)[0])


def style(model: str) -> dict[str, Any]:
    colour, marker = _STYLES.get(model, (GREY, "X"))
    return {"color": colour, "marker": marker, "label": MODELS[model].title}


def plot_models(
    axes: Axes,
    lines: Mapping[str, Sequence[Estimate]],
    ticks: Sequence[object],
    labels: tuple[str, str],
    joined: bool = True,
) -> None:
    """One line a model, shifted a little so that the intervals do not hide each other."""
    for number, (model, points) in enumerate(lines.items()):
        shift = (number - (len(lines) - 1) / 2) * (0.06 if joined else 0.14)
        axes.errorbar(
            [place + shift for place in range(len(points))],
            [point.value for point in points],
            [[max(p.value - p.low, 0) for p in points], [max(p.high - p.value, 0) for p in points]],
            linestyle="-" if joined else "none",
            linewidth=1.4,
            elinewidth=0.8,
            markersize=5,
            **style(model),
        )
    axes.set_xticks(range(len(ticks)), [str(tick) for tick in ticks])
    axes.set(xlabel=labels[0], ylabel=f"{labels[1]} (bars: 95% interval)")


def mark_printed(axes: Axes, points: Mapping[int, float], label: str) -> None:
    axes.plot(list(points), list(points.values()), "k*", markersize=11, label=label, zorder=5)


def add_legend(figure: Figure) -> None:
    figure.axes[-1].legend(
        *figure.axes[0].get_legend_handles_labels(), loc="upper left", bbox_to_anchor=(1, 1)
    )


def save_figure(figure: Figure, title: str, footer: str, stem: Path) -> None:
    width = figure.get_figwidth()
    figure.suptitle(textwrap.fill(title, int(width * 10)), fontweight="bold", fontsize=11)
    installed = {font.name for font in font_manager.fontManager.ttflist}
    families = ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed)]
    footer = textwrap.fill(drawable(footer, families), int(width * 14.5))
    figure.supxlabel(footer, fontsize=8.5, color=GREY, family=families)
    for kind, undated in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
        with atomic(Path(f"{stem}.{kind}")) as partial:
            figure.savefig(partial, dpi=130, metadata=undated)


def drawable(text: str, families: Sequence[str]) -> str:
    """A character that none of the fonts has is spelled as its code point, not drawn as a box."""
    fonts = [font_manager.get_font(font_manager.findfont(family)) for family in families]
    return "".join(
        mark if any(font.get_char_index(ord(mark)) for font in fonts) else f"U+{ord(mark):04X} "
        for mark in text
    )
