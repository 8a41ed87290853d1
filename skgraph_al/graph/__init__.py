"""Graphs, node ids and node features, read once and shared."""

from skgraph_al.graph._adjacency import check_adjacency
from skgraph_al.graph._builders import adjacency_from_edges, adjacency_from_pyg, knn_adjacency
from skgraph_al.graph._cache import Memo, fingerprint
from skgraph_al.graph._features import NodeFeatures, read_features
from skgraph_al.graph._graph import Graph, read_graph
from skgraph_al.graph._index import NodeIndex
from skgraph_al.graph._influence import Influence
from skgraph_al.graph._propagator import Propagator, pagerank_weights

__all__ = [
    "Graph",
    "Influence",
    "Memo",
    "NodeFeatures",
    "NodeIndex",
    "Propagator",
    "adjacency_from_edges",
    "adjacency_from_pyg",
    "check_adjacency",
    "fingerprint",
    "knn_adjacency",
    "pagerank_weights",
    "read_features",
    "read_graph",
]
