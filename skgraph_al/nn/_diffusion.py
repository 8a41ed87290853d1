"""Personalised PageRank as a sparse matrix."""

import numpy as np
import scipy.sparse as sp

from skgraph_al._memory import require_memory
from skgraph_al.graph import Graph
from skgraph_al.nn._sampling import degree_roots

# A walk stops where it would send less than this along each edge. That bounds the work for a row
# by a constant, however large the graph and its hubs are.
_SMALLEST_PUSH = 1e-3
_SMALLEST_ENTRY = 2e-3
_BLOCK_ROWS = 4096
_MOST_BLOCKS = 64
# In its block, and in the stack of all blocks.
_BYTES_PER_VALUE = 16


def sparse_diffusion(graph: Graph, restart: float) -> sp.csr_array:
    """Return a (I − (1 − a) Â)^-1 for a = `restart`, without its small entries.

    Each row's dropped mass is shared among the entries that stay.
    """
    walk, roots = graph.random_walk, degree_roots(graph).astype(np.float32)
    # Each sparse product sets up arrays as long as the graph, so the blocks must stay few.
    n_blocks = min(-(-graph.n_nodes // _BLOCK_ROWS), _MOST_BLOCKS)
    blocks, n_edges = [], np.diff(walk.indptr)
    for nodes in np.array_split(np.arange(graph.n_nodes, dtype=walk.indptr.dtype), n_blocks):
        rows = _visits(walk, n_edges, nodes, restart)
        rows.data *= np.repeat(roots[nodes] / rows.sum(axis=1), np.diff(rows.indptr))
        rows.data /= roots[rows.indices]
        blocks.append(rows)
        if len(blocks) == 1:
            # The median, because a hub says nothing about the other rows.
            n_values = walk.nnz + np.median(np.diff(rows.indptr)) * graph.n_nodes
            require_memory(_BYTES_PER_VALUE * n_values, "The graph's sparse diffusion")
    return sp.vstack(blocks, format="csr")


def _visits(
    walk: sp.csr_array, n_edges: np.ndarray, nodes: np.ndarray, restart: float
) -> sp.csr_array:
    """Return how often a walk from each of `nodes` visits each node, without the small entries."""
    arrivals = (1 - restart) * walk[nodes]
    total = sp.eye_array(len(nodes), walk.shape[1], k=nodes[0], dtype=np.float32, format="csr")
    while arrivals.nnz:
        total = total + arrivals
        arrivals = _keep(arrivals, arrivals.data >= _SMALLEST_PUSH * n_edges[arrivals.indices])
        arrivals = (1 - restart) * (arrivals @ walk)
    # A hub's neighbours are all small entries, but together they are most of its row.
    smallest = np.minimum(_SMALLEST_ENTRY, 0.1 * restart / n_edges[nodes])
    is_kept = restart * total.data >= np.repeat(smallest, np.diff(total.indptr))
    return _keep(total, is_kept).astype(np.float32)  # the copy frees the dropped entries


def _keep(matrix: sp.csr_array, is_kept: np.ndarray) -> sp.csr_array:
    matrix.data *= is_kept
    matrix.eliminate_zeros()
    return matrix
