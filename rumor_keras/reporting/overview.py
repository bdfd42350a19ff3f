"""The report's opening picture: each printed accuracy beside what was measured."""

from collections.abc import Sequence
from pathlib import Path

from rumor_keras.reporting import figures
from rumor_keras.reporting.verdicts import LEAKING, ClaimRow
from rumor_keras.utils.console import for_terminal

HEADING = "Printed and measured accuracy"
# By the name of the claim.
_LABELS = {
    "dlstm": "DLSTM as described",
    "dlstm-embedding": "DLSTM with an embedding",
    "early": "DLSTM as described, after 4 hours",
    "early-embedding": "DLSTM with an embedding, after 4 hours",
    "twitter": "DLSTM as described, on Twitter",
    "rdnn-constraint": "RDNN, printed for Kaggle",
    "rdnn-pheme": "RDNN, printed for #gaja",
}
_WIDTH, _ROW_HEIGHT, _MARGINS = 6.0, 0.46, 1.7  # inches


def draw_overview(rows: Sequence[ClaimRow], stem: Path) -> bool:
    """Write the picture as a PNG, unless no accuracy was measured."""
    lines = []
    for row in rows:
        for finding in row.findings if row.name in _LABELS else ():
            lines.append((_LABELS[row.name], finding, finding.measured, figures.BLUE))
            if row.name == "dlstm-embedding" and LEAKING in finding.record.claims:
                leaking = finding.record.measured(LEAKING)
                lines.append(
                    ("DLSTM with the leak: not a valid result", finding, leaking, figures.RED)
                )
    if not lines:
        return False
    figure, (axes,) = figures.new_figure(size=(_WIDTH, _MARGINS + _ROW_HEIGHT * len(lines)))
    for place, (label, finding, measured, colour) in enumerate(lines):
        text = for_terminal(f"{label} ({finding.corpus}): {measured.value:.3f}")
        fonts = figures.fonts_for(text)
        axes.annotate(
            figures.drawable(text, fonts),
            (0, place),
            (0, 9),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            family=fonts,
            fontsize=9,
        )
        axes.plot([measured.low, measured.high], [place] * 2, color=colour, linewidth=2)
        name = "Measured, with 95% interval" if colour == figures.BLUE else None
        axes.plot(measured.value, place, "o", color=colour, label=name)
        axes.plot(
            finding.claim.printed or 0, place, "k*", markersize=10, zorder=1.9, label="Printed"
        )
        if majority := finding.record.majority:
            axes.plot(
                majority, place, "|", color=figures.GREY, ms=10, mew=2, label="Majority class"
            )
    axes.set_yticks(range(len(lines)), [""] * len(lines))
    axes.tick_params(left=False)
    axes.grid(False, axis="x")
    axes.spines["left"].set_visible(False)
    axes.set(ylim=(len(lines) - 0.5, -0.8), xlim=(None, 1))
    handles, labels = axes.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    axes.legend(entries.values(), entries, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    footer = "Printed values are on the papers' own corpora. The measured corpus is in brackets."
    figures.save_figure(figure, HEADING, footer, stem, kinds=["png"])
    return True
