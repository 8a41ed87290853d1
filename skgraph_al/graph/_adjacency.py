"""Turn any supported adjacency into one canonical sparse matrix."""

import sys
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al._memory import require_memory
from skgraph_al.graph._blocks import as_float

# A copy, its transpose and their union, at 8 bytes per entry each.
_BYTES_PER_ENTRY = 24


def is_networkx(value: Any) -> bool:
    """Tell a NetworkX graph without importing the optional package."""
    return "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph)


def from_tensor(value: Any) -> Any:
    """Return a torch tensor as a NumPy or SciPy matrix, and anything else unchanged."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return value
    tensor = value.detach().cpu()
    if tensor.layout == torch.strided:
        return tensor.numpy()
    tensor = tensor.to_sparse_coo().coalesce()
    return sp.coo_array((tensor.values().numpy(), tensor.indices().numpy()), shape=tensor.shape)


def as_matrix(adjacency: Any, node_ids: Any = None) -> Any:
    """Return the adjacency as a NumPy or SciPy matrix, without copying one that already is."""
    if is_networkx(adjacency):
        return _from_networkx(adjacency, node_ids)
    adjacency = from_tensor(adjacency)
    return adjacency if sp.issparse(adjacency) else np.asarray(adjacency)


def check_adjacency(adjacency: Any, *, directed: bool = False) -> sp.csr_array:
    """Validate an adjacency and return it as a new float32 CSR array without self-loops.

    Parameters
    ----------
    adjacency : sparse matrix, array, torch tensor or NetworkX graph
        Entry (i, j) is the weight of the edge from node i to node j.
    directed : bool, default=False
        If False, both directions of an edge get the larger of their two weights.

    Examples
    --------
    >>> check_adjacency([[1, 2], [0, 0]]).toarray()
    array([[0., 2.],
           [2., 0.]], dtype=float32)
    """
    matrix = as_matrix(adjacency)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.shape[0] == 0:
        raise ValueError(
            f"adjacency must be a square matrix with a row per node, got a "
            f"{type(adjacency).__name__} of shape {matrix.shape}. skgraph_al.graph has "
            "adjacency_from_edges for an edge list and adjacency_from_pyg for a PyG Data object."
        )
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"adjacency must hold real numbers, got dtype {matrix.dtype}.")
    n_nodes = matrix.shape[0]
    n_entries = matrix.nnz if sp.issparse(matrix) else np.count_nonzero(matrix)
    work = f"A graph of {n_nodes:,} nodes and {n_entries:,} stored edges"
    require_memory(_BYTES_PER_ENTRY * (n_entries + n_nodes), work)
    matrix = _compact_copy(sp.csr_array(matrix if sp.issparse(matrix) else as_float(matrix)))
    check_weights(matrix.data)
    matrix.sum_duplicates()
    # Every model adds its own self-loop, which must not count twice.
    if (loops := matrix.diagonal()).any():
        matrix = sp.csr_array(matrix - sp.diags_array(loops))
    if not directed:
        matrix = matrix.maximum(matrix.T)
    matrix.eliminate_zeros()
    return matrix


def _compact_copy(matrix: sp.csr_array) -> sp.csr_array:
    """Return a float32 copy, with 32-bit indices where they are enough for both directions."""
    kind = np.int32 if 2 * matrix.nnz + matrix.shape[0] < 2**31 else np.int64
    parts = matrix.data.astype(np.float32), matrix.indices.astype(kind), matrix.indptr.astype(kind)
    return sp.csr_array(parts, matrix.shape)


def check_weights(weights: np.ndarray) -> None:
    """Refuse edge weights that cannot be normalised."""
    if not np.isfinite(weights).all():
        raise ValueError("The adjacency has NaN or infinite edge weights; all must be finite.")
    if (weights < 0).any():
        raise ValueError(f"The adjacency has negative edge weights, down to {weights.min()}.")


def _from_networkx(graph: Any, node_ids: Any) -> sp.csr_array:
    import networkx as nx

    if len(graph) == 0:
        raise ValueError("The adjacency is a NetworkX graph with no nodes.")
    # Insertion order is an accident of the edge list, so ids or numbers decide where they can.
    orders: list[Any] = [range(len(graph))]
    if node_ids is not None:
        orders.insert(0, np.asarray(node_ids, dtype=object).ravel().tolist())
    order = next((list(order) for order in orders if set(order) == set(graph)), None)
    if order is None and node_ids is not None:
        raise ValueError("node_ids must list exactly the nodes of the NetworkX graph.")
    return nx.to_scipy_sparse_array(graph, nodelist=order)
