"""Read your own graph from files, or get a labelled one to try strategies on."""

from skgraph_al.datasets._dataset import GraphDataset, Split
from skgraph_al.datasets._digits import load_digits_graph
from skgraph_al.datasets._download import PLANETOID_NAMES, fetch_graph
from skgraph_al.datasets._generator import make_graph
from skgraph_al.datasets._npz import load_npz, save_npz
from skgraph_al.datasets._readers import extend_graph, read_graph_file, read_tables
from skgraph_al.datasets._user_graph import ReadReport, UserGraph

__all__ = [
    "PLANETOID_NAMES",
    "GraphDataset",
    "ReadReport",
    "Split",
    "UserGraph",
    "extend_graph",
    "fetch_graph",
    "load_digits_graph",
    "load_npz",
    "make_graph",
    "read_graph_file",
    "read_tables",
    "save_npz",
]
