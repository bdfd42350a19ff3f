"""DRNN paper, section 2.1.1, Figure 1: replies by hour, and by their authors' followers."""

import numpy as np

from rumor_keras.datasets.needs import WEIBO, WEIBO_WITH_FOLLOWERS
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import figures, printed
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table


@experiment(WEIBO, WEIBO_WITH_FOLLOWERS)
def figure1(lab: Lab) -> Output:
    corpus, replies = lab.corpus, ~lab.corpus.is_source
    hours = corpus.hours[replies].clip(0)
    histograms = {
        "(a) Hours after the source post": (hours, np.arange(0, 97, 4)),
        "(b) Followers of the reply's author": (corpus.followers[replies], np.arange(0, 2001, 100)),
    }
    table = Table(["From", "Up to", "Replies"])
    figure, panels = figures.new_figure(2)
    for axes, (name, (values, starts)) in zip(panels, histograms.items(), strict=True):
        counts, _ = np.histogram(values[~np.isnan(values)], [*starts, np.inf])
        axes.set(xlabel=f"{name} (last bar: {starts[-1]:,} or more)", ylabel="Replies")
        if not counts.any():
            axes.text(0.5, 0.5, "Not known in this corpus", ha="center")
            axes.set(xticks=[], yticks=[], xlabel=name)
            table.add("not known", "", 0, section=name)
            continue
        colours = [figures.BLUE] * (len(starts) - 1) + [figures.GREY]
        axes.bar(starts, counts, 0.92 * starts[1], align="edge", color=colours)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        for start, end, count in zip(starts, [*starts[1:].tolist(), "∞"], counts, strict=True):
            table.add(int(start), end, int(count), section=name)

    notes = []
    if (timed := hours[~np.isnan(hours)]).size:
        share = f"{np.mean(timed <= 12):.0%} (printed: {printed.SHARE_IN_12_HOURS:.0%})"
        notes.append(f"Replies in the first 12 hours: {share}.")
    return Output("Figure 1. Replies by hour and by followers", table, notes, figure)


if __name__ == "__main__":
    figure1.main()
