"""Personalised PageRank as a sparse matrix."""

import numpy as np
import scipy.sparse as sp

from skgraph_al.graph import Graph

# A walk stops where it would send less than this along each edge. That bounds the work for a row
# by a constant, however large the graph and its hubs are.
_SMALLEST_PUSH = 1e-3
_SMALLEST_ENTRY = 2e-3


def sparse_diffusion(graph: Graph, restart: float) -> sp.csr_array:
    """Return a (I − (1 − a) Â)^-1 for a = `restart`, without its small entries.

    Each row's dropped mass is shared among the entries that stay.
    """
    walk = graph.random_walk
    n_edges = np.diff(walk.indptr)
    arrivals = (1 - restart) * walk
    total = sp.eye_array(graph.n_nodes, dtype=np.float32, format="csr")
    while arrivals.nnz:
        total = total + arrivals
        arrivals = _keep(arrivals, arrivals.data >= _SMALLEST_PUSH * n_edges[arrivals.indices])
        arrivals = (1 - restart) * (arrivals @ walk)
    # A hub's neighbours are all small entries, but together they are most of its row.
    smallest = np.repeat(
        np.minimum(_SMALLEST_ENTRY, 0.1 * restart / n_edges), np.diff(total.indptr)
    )
    total = _keep(total, restart * total.data >= smallest)
    # Â = D̃^½ P D̃^-½, and the same holds for every polynomial in them.
    roots = np.sqrt(graph.adjacency.sum(axis=0, dtype=np.float64) + 1)
    scaled = sp.diags_array(roots / total.sum(axis=1)) @ total @ sp.diags_array(1 / roots)
    return sp.csr_array(scaled, dtype=np.float32)


def _keep(matrix: sp.csr_array, is_kept: np.ndarray) -> sp.csr_array:
    matrix.data *= is_kept
    matrix.eliminate_zeros()
    return matrix
