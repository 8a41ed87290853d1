"""Figures from result tables. Needs the `plot` extra."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError('Plots need matplotlib. In a checkout, run: pip install ".[plot]"')

from skgraph_al.plotting._curves import plot_learning_curves
from skgraph_al.plotting._explanation import plot_explanation
from skgraph_al.plotting._explanation_terms import plot_contributions
from skgraph_al.plotting._labels import plot_label_map
from skgraph_al.plotting._relevance import plot_class_relevance

__all__ = [
    "plot_class_relevance",
    "plot_contributions",
    "plot_explanation",
    "plot_label_map",
    "plot_learning_curves",
]
