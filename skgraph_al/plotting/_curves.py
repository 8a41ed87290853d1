"""Accuracy against cost."""

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from skgraph_al.active import summarize_curves
from skgraph_al.plotting._style import add_legend, axes_or_new


def plot_learning_curves(results: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each strategy's mean accuracy against cost, in a band of one standard deviation.

    Parameters
    ----------
    results : DataFrame
        From `compare_strategies`.
    ax : Axes, optional
        By default, those of a new figure.
    """
    ax = axes_or_new(ax)
    entries: list[tuple[Artist, str]] = []
    for name, curve in summarize_curves(results).groupby("strategy", sort=False):
        mean, spread = curve["mean"], curve["std"]
        (line,) = ax.plot(curve["cost"], mean, marker=".")
        ax.fill_between(
            curve["cost"], mean - spread, mean + spread, color=line.get_color(), alpha=0.15, lw=0
        )
        entries.append((line, str(name)))
    ax.set(xlabel="Cost", ylabel="Accuracy")
    ax.yaxis.set_major_formatter(PercentFormatter(xmax=1))
    ax.grid(alpha=0.3)
    add_legend(ax, entries, loc="lower right")
    return ax
