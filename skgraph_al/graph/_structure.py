"""Features for a graph that has none."""

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from skgraph_al._memory import require_memory, row_blocks
from skgraph_al._progress import progress
from skgraph_al.graph._graph import Graph
from skgraph_al.graph._propagator import Propagator

_N_COMPONENTS = 64
_SPARE_COMPONENTS = 16
_N_ITERATIONS = 12
# (I + S)⁴ per iteration. The shift by I favours positive eigenvalues.
_FILTER = (1, 4, 6, 4, 1)


def structure_features(graph: Graph) -> np.ndarray:
    """Return each node's direction in the graph's leading eigenvectors, as float32 unit rows.

    The mean degree is added to every degree; without it, each small component would claim an
    eigenvector. Subspace iteration takes a fixed time however close the eigenvalues are.
    """
    links = graph.adjacency.maximum(graph.incoming) if graph.directed else graph.adjacency
    if links.nnz == 0:
        raise ValueError('features="structure" needs a graph with at least one edge.')
    width = min(_N_COMPONENTS + _SPARE_COMPONENTS, graph.n_nodes)
    require_memory(12 * graph.n_nodes * width + 16 * links.nnz, 'Computing features="structure"')
    degrees = links.sum(axis=1)
    scale = sp.diags_array((degrees + degrees.mean()) ** -0.5)
    operator = Propagator(sp.csr_array(scale @ links @ scale, dtype=np.float32))

    basis = np.random.default_rng(0).standard_normal((graph.n_nodes, width), dtype=np.float32)
    for _ in progress(range(_N_ITERATIONS), desc="Describing the structure"):
        basis = _orthonormal(operator.polynomial(basis, _FILTER))
    values, vectors = np.linalg.eigh(basis.T @ (operator @ basis))
    leading = slice(-_N_COMPONENTS, None)
    embedding = basis @ (vectors[:, leading] * np.maximum(values[leading], 0))
    embedding[degrees == 0] = 0
    return normalize(embedding, copy=False)


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """Return a basis of the columns. On a tall matrix, this is many times faster than QR."""
    blocks = (columns[rows].astype(np.float64) for rows in row_blocks(*columns.shape))
    energies, axes = np.linalg.eigh(np.sum([block.T @ block for block in blocks], axis=0))
    return columns @ (axes / np.sqrt(np.maximum(energies, 1e-10 * energies[-1]))).astype(np.float32)
