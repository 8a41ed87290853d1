"""Figures from result tables. Needs the `plot` extra."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError('Plots need matplotlib. In a checkout, run: pip install ".[plot]"')

from skgraph_al.plotting._curves import plot_learning_curves

__all__ = ["plot_learning_curves"]
