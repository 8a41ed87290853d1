"""Figures from result tables. Needs the `plot` extra."""

from skgraph_al._extras import require_extra

require_extra("plot", "Plotting", "matplotlib")

from skgraph_al.plotting._curves import plot_learning_curves  # noqa: E402
from skgraph_al.plotting._explanation import plot_explanation  # noqa: E402
from skgraph_al.plotting._explanation_terms import plot_contributions  # noqa: E402
from skgraph_al.plotting._labels import plot_label_map  # noqa: E402
from skgraph_al.plotting._relevance import plot_class_relevance  # noqa: E402

__all__ = [
    "plot_class_relevance",
    "plot_contributions",
    "plot_explanation",
    "plot_label_map",
    "plot_learning_curves",
]
