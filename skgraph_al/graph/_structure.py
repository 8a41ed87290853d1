"""Features for a graph that has none."""

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from skgraph_al.graph._graph import Graph

_N_COMPONENTS = 64
_SPARE_COMPONENTS = 16
_N_ITERATIONS = 12
_STEPS_PER_ITERATION = 4


def structure_features(graph: Graph) -> np.ndarray:
    """Return each node's direction in the graph's leading eigenvectors, as float32 unit rows.

    The mean degree is added to every degree; without it, each small component would claim an
    eigenvector. Subspace iteration takes a fixed time however close the eigenvalues are.
    """
    links = graph.adjacency.maximum(graph.adjacency.T) if graph.directed else graph.adjacency
    if links.nnz == 0:
        raise ValueError('features="structure" needs a graph with at least one edge.')
    degrees = links.sum(axis=1)
    scale = sp.diags_array((degrees + degrees.mean()) ** -0.5)
    operator = sp.csr_array(scale @ links @ scale, dtype=np.float64)

    width = min(_N_COMPONENTS + _SPARE_COMPONENTS, graph.n_nodes)
    basis = np.random.default_rng(0).standard_normal((graph.n_nodes, width))
    for _ in range(_N_ITERATIONS):
        for _ in range(_STEPS_PER_ITERATION):
            basis += operator @ basis  # the shift by I favours positive eigenvalues
        basis = np.linalg.qr(basis).Q
    values, vectors = np.linalg.eigh(basis.T @ (operator @ basis))
    leading = slice(-_N_COMPONENTS, None)
    embedding = basis @ (vectors[:, leading] * np.maximum(values[leading], 0))
    embedding[degrees == 0] = 0
    return normalize(embedding).astype(np.float32)
