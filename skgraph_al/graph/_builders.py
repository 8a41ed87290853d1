"""Build an adjacency from edges, a PyTorch Geometric object or nearest neighbours."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_array

from skgraph_al._memory import row_blocks
from skgraph_al._parameters import check_count
from skgraph_al._progress import progress
from skgraph_al.graph._adjacency import check_adjacency, check_weights, from_tensor
from skgraph_al.graph._index import NodeIndex, as_id_array


def adjacency_from_edges(
    edges: Any,
    *,
    n_nodes: int | None = None,
    node_ids: Any = None,
    weights: Any = None,
    directed: bool = False,
) -> sp.csr_array:
    """Build an adjacency from (source, target) pairs.

    Parameters
    ----------
    edges : array-like of shape (n_edges, 2)
        Node positions, or values of `node_ids`.
    n_nodes : int, optional
        Needed only where the last nodes have no edges and there are no `node_ids`.
    node_ids : array-like of shape (n_nodes,), optional
        Every node's id, in the order that the rows should have.
    weights : array-like of shape (n_edges,), optional
        The weights of a repeated edge add up. Without weights, a repeated edge counts once.
    directed : bool, default=False
        Keep each edge's direction.

    Examples
    --------
    >>> adjacency_from_edges([("b", "a"), ("b", "a")], node_ids=["a", "b", "c"]).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]], dtype=float32)
    """
    pairs = as_id_array(edges)
    if pairs.size == 0:
        pairs = np.empty((0, 2), dtype=np.intp)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(f"edges must have shape (n_edges, 2), got {pairs.shape}.")
    if n_nodes is None and node_ids is not None:
        n_nodes = len(node_ids)
    elif n_nodes is None:
        n_nodes = int(pairs.max(initial=-1)) + 1 if pairs.dtype.kind in "iu" else 0
    sources, targets = NodeIndex(n_nodes, node_ids).positions(pairs.ravel()).reshape(-1, 2).T

    values = np.ones(len(pairs), dtype=bool)
    if weights is not None:
        values = np.asarray(from_tensor(weights), dtype=np.float32)
        if values.shape != (len(pairs),):
            raise ValueError(f"There are {len(pairs)} edges but weights has shape {values.shape}.")
        check_weights(values)
    matrix = sp.csr_array((values, (sources, targets)), shape=(n_nodes, n_nodes))
    return check_adjacency(matrix, directed=directed)


def adjacency_from_pyg(data: Any, *, directed: bool = False) -> sp.csr_array:
    """Build an adjacency from the `edge_index` and `edge_weight` of a PyG `Data` object."""
    if getattr(data, "edge_index", None) is None:
        raise ValueError(f"Expected a PyG Data object with an edge_index, got {data!r}.")
    return adjacency_from_edges(
        data.edge_index.T,
        n_nodes=data.num_nodes,
        weights=getattr(data, "edge_weight", None),
        directed=directed,
    )


def knn_adjacency(features: Any, n_neighbors: int = 10, *, metric: str = "cosine") -> sp.csr_array:
    """Link each row of `features` with its `n_neighbors` nearest rows, in both directions.

    Examples
    --------
    >>> knn_adjacency([[0.0], [1.0], [9.0], [10.0]], 1, metric="euclidean").nnz
    4
    """
    check_count("n_neighbors", n_neighbors)
    points = check_array(from_tensor(features), accept_sparse="csr", input_name="features")
    n_nodes = points.shape[0]
    if n_neighbors >= n_nodes:
        raise ValueError(f"n_neighbors={n_neighbors} needs more rows than the {n_nodes} given.")
    search = NearestNeighbors(n_neighbors=n_neighbors + 1, metric=metric).fit(points)
    blocks = progress(row_blocks(n_nodes, 2**10), desc="Finding neighbours")
    found = np.vstack([search.kneighbors(points[rows], return_distance=False) for rows in blocks])
    is_self = found == np.arange(n_nodes)[:, None]
    is_self[~is_self.any(axis=1), 0] = True  # among duplicates, a row may miss itself
    edges = np.column_stack([np.repeat(np.arange(n_nodes), n_neighbors), found[~is_self]])
    return adjacency_from_edges(edges, n_nodes=n_nodes)
