"""Graphs, node ids and node features, read once and shared."""

from skgraph_al.graph._adjacency import check_adjacency
from skgraph_al.graph._builders import adjacency_from_edges, adjacency_from_pyg, knn_adjacency
from skgraph_al.graph._features import NodeFeatures, read_features
from skgraph_al.graph._graph import Graph, read_graph
from skgraph_al.graph._index import NodeIndex
from skgraph_al.graph._influence import Influence

__all__ = [
    "Graph",
    "Influence",
    "NodeFeatures",
    "NodeIndex",
    "adjacency_from_edges",
    "adjacency_from_pyg",
    "check_adjacency",
    "knn_adjacency",
    "read_features",
    "read_graph",
]
