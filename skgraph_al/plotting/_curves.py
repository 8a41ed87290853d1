"""Accuracy against cost."""

import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from skgraph_al.active import summarize_curves


def plot_learning_curves(results: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each strategy's mean accuracy against cost, in a band of one standard deviation.

    Parameters
    ----------
    results : DataFrame
        From `compare_strategies`.
    ax : Axes, optional
        By default, those of a new figure.
    """
    ax = pyplot.subplots(layout="constrained")[1] if ax is None else ax
    lines, names = [], []
    for name, curve in summarize_curves(results).groupby("strategy", sort=False):
        mean, spread = curve["mean"], curve["std"]
        (line,) = ax.plot(curve["cost"], mean, marker=".")
        ax.fill_between(
            curve["cost"], mean - spread, mean + spread, color=line.get_color(), alpha=0.15, lw=0
        )
        lines.append(line)
        names.append(str(name))
    ax.set(xlabel="Cost", ylabel="Accuracy")
    ax.yaxis.set_major_formatter(PercentFormatter(xmax=1))
    ax.grid(alpha=0.3)
    for text in ax.legend(lines, names, loc="lower right").get_texts():
        text.set_parse_math(False)
    return ax
