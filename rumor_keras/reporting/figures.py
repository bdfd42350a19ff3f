"""One style for every figure: Okabe and Ito's colours, and a marker of its own for each model."""

import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rumor_keras.evaluation.intervals import Estimate
from rumor_keras.reporting.escaping import for_terminal
from rumor_keras.reporting.names import title, unnumbered
from rumor_keras.runs.grids import DRNNS
from rumor_keras.utils.storage import atomic

BLUE, ORANGE, GREEN, PINK = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
SKY, RED, GREY = "#56B4E9", "#D55E00", "#666666"
# Models that can share a panel never share both a colour and a marker.
_STYLES = {
    "dsrnn": (ORANGE, "v"),
    "dgru": (GREEN, "s"),
    "dlstm": (BLUE, "o"),
    "dsrnn-embedding": (ORANGE, "^"),
    "dgru-embedding": (GREEN, "p"),
    "dlstm-embedding": (BLUE, "h"),
    "dlstm-embedding, replies alone": (SKY, "<"),
    "dlstm, leaking": (GREY, "X"),
    "gru-2": (PINK, "D"),
    "cnn": (ORANGE, "v"),
    "lstm": (GREEN, "s"),
    "bilstm": (SKY, "^"),
    "cnn-bilstm": (PINK, "D"),
    "rdnn": (BLUE, "o"),
    "drnn-plus": (RED, "P"),
    "rdnn-plus": (RED, "P"),
}
# In ticks: between two joined lines, and across all the models' points at one tick.
_LINE_SHIFT, _GROUP_WIDTH = 0.06, 0.7
_HEADING_CHARACTERS_AN_INCH, _FOOTER_CHARACTERS_AN_INCH = 10, 14.5
_DOTS_AN_INCH = 130
_UNDATED = {"png": {"Software": None}, "pdf": {"CreationDate": None}}
_MAIN_FONT = "DejaVu Sans"
# Tried first. Japanese and Korean fonts have many of the same characters, in other shapes.
_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "PingFang SC",
    "Microsoft YaHei",
    "SimHei",
    "Noto Sans CJK JP",
)
STYLE: dict[Any, Any] = {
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
    panels: int = 1, size: tuple[float, float] | None = None, rows: int = 1
) -> tuple[Figure, list[Axes]]:
    matplotlib.rcParams.update(STYLE)
    figure = Figure(figsize=size or (4.4 + 3.8 * panels, 4.6), layout="constrained")
    return figure, list(figure.subplots(rows, panels, squeeze=False).flat)


def style(model: str) -> dict[str, Any]:
    colour, marker = _STYLES.get(model, (GREY, "X"))
    hollow = {"markerfacecolor": "white"} if model in DRNNS else {}
    return {"color": colour, "marker": marker, "label": title(model), **hollow}


def plot_models(
    axes: Axes,
    lines: Mapping[str, Sequence[Estimate | None]],
    ticks: Sequence[object],
    labels: tuple[str, str],
    joined: bool = True,
) -> None:
    """One line a model, shifted a little so that the intervals do not hide each other."""
    gap = _LINE_SHIFT if joined else _GROUP_WIDTH / len(lines)
    for number, (model, line) in enumerate(lines.items()):
        shift = (number - (len(lines) - 1) / 2) * gap
        points = [point for point in line if point]
        axes.errorbar(
            [place + shift for place, point in enumerate(line) if point],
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


def mark_majority(axes: Axes, accuracy: float) -> None:
    axes.axhline(accuracy, color="black", linestyle=":", linewidth=1.2, label="Majority class")


def add_legend(figure: Figure) -> None:
    figure.axes[-1].legend(
        *figure.axes[0].get_legend_handles_labels(), loc="upper left", bbox_to_anchor=(1, 1)
    )


def save_figure(
    figure: Figure, heading: str, footer: str, stem: Path, kinds: Sequence[str] = ("png", "pdf")
) -> None:
    """The PDF's heading has no number, as the document that includes it will give it one."""
    add_footer(figure, footer)
    for kind in kinds:
        text = unnumbered(heading) if kind == "pdf" else heading
        lines = textwrap.fill(text, int(figure.get_figwidth() * _HEADING_CHARACTERS_AN_INCH))
        figure.suptitle(lines, fontweight="bold", fontsize=11)
        with atomic(Path(f"{stem}.{kind}")) as partial:
            figure.savefig(partial, dpi=_DOTS_AN_INCH, metadata=_UNDATED[kind])


def add_footer(figure: Figure, text: str) -> None:
    fonts = fonts_for(text)
    width = int(figure.get_figwidth() * _FOOTER_CHARACTERS_AN_INCH)
    lines = textwrap.fill(drawable(for_terminal(text), fonts), width)
    figure.supxlabel(lines, fontsize=8.5, color=GREY, family=fonts, parse_math=False)


def fonts_for(text: str) -> list[str]:
    """The main font, and then installed ones that have the characters which it lacks."""
    families = [_MAIN_FONT]
    missing = _lacking(_MAIN_FONT, set(text))
    for family in _installed_families() if missing else ():
        if missing != (rest := _lacking(family, missing)):
            families.append(family)
        if not (missing := rest):
            break
    return families


def _lacking(family: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(
        font_manager.findfont(font_manager.FontProperties(family=[family]))
    )
    return {mark for mark in characters if not font.get_char_index(ord(mark))}


@cache
def _installed_families() -> list[str]:
    """Matplotlib lists the fonts once, and so misses any that was installed later."""
    manager = font_manager.fontManager
    for file in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(RuntimeError, OSError, ValueError):  # such as a font of colour bitmaps
            manager.addfont(file)
    regular = {f.name for f in manager.ttflist if f.weight == 400 and f.style == "normal"}
    # Last Resort draws a box for every character, and TeX's fonts put other signs in their places.
    usable = {name for name in regular if not name.lstrip(".").startswith(("Last", "cm"))}
    return [*(name for name in _CHINESE_FONTS if name in usable), *sorted(usable)]


def drawable(text: str, families: Sequence[str]) -> str:
    """A character that none of the fonts has is spelled as its code point, not drawn as a box."""
    missing = set.intersection(*(_lacking(family, set(text)) for family in families))
    return "".join(f"U+{ord(mark):04X} " if mark in missing else mark for mark in text)
