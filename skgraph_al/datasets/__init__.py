"""Labelled graphs to try strategies on: downloaded, read from a file, generated or built in."""

from skgraph_al.datasets._dataset import GraphDataset, Split
from skgraph_al.datasets._digits import load_digits_graph
from skgraph_al.datasets._download import PLANETOID_NAMES, fetch_graph
from skgraph_al.datasets._generator import make_graph
from skgraph_al.datasets._npz import load_npz, save_npz

__all__ = [
    "PLANETOID_NAMES",
    "GraphDataset",
    "Split",
    "fetch_graph",
    "load_digits_graph",
    "load_npz",
    "make_graph",
    "save_npz",
]
