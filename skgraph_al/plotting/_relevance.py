"""AGNN's class-to-class relevance as a heat map."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from skgraph_al.plotting._style import axes_or_new

# With more classes, the numbers in the cells would overlap.
_MOST_CLASSES_WITH_NUMBERS = 12


def plot_class_relevance(relevance: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw how much attention each class pays to each other: red is more than uniform, blue less.

    Parameters
    ----------
    relevance : DataFrame
        From `AGNNClassifier.class_relevance`. Pairs of classes with no edge are grey.
    ax : Axes, optional
        By default, those of a new figure.
    """
    if not isinstance(relevance, pd.DataFrame):
        raise ValueError(
            "relevance must be the table from AGNNClassifier.class_relevance(), got "
            f"{type(relevance).__name__}."
        )
    ax = axes_or_new(ax)
    values = relevance.to_numpy(float)
    limit = np.nanmax(np.abs(values), initial=1e-6)
    colours = colormaps["RdBu_r"].with_extremes(bad="0.75")
    ax.figure.colorbar(ax.imshow(values, colours, vmin=-limit, vmax=limit), label="Relevance")
    columns, rows = relevance.columns.astype(str), relevance.index.astype(str)
    slanted: Any = {"rotation": 40, "ha": "right"} if max(map(len, columns)) > 3 else {}
    ax.set_xticks(range(len(columns)), columns, parse_math=False, **slanted)
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    ax.set(xlabel="Class of the neighbour", ylabel="Class of the attending node")
    if len(rows) <= _MOST_CLASSES_WITH_NUMBERS:
        for row, column in np.argwhere(np.isfinite(values)):
            value = values[row, column]
            colour = "white" if abs(value) > 0.6 * limit else "black"
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour, size=8)
    return ax
