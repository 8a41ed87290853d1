"""A validated graph and the operators that propagate over it."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al._memory import row_blocks
from skgraph_al.graph._adjacency import as_matrix, check_adjacency
from skgraph_al.graph._cache import Memo, shared


class Graph(Memo):
    """A canonical adjacency. Row i of an operator gathers from i and from the nodes that link to i.

    Examples
    --------
    >>> read_graph([[0, 1], [1, 0]]).random_walk.toarray()
    array([[0.5, 0.5],
           [0.5, 0.5]], dtype=float32)
    """

    def __init__(self, adjacency: sp.csr_array, directed: bool = False) -> None:
        self.adjacency = adjacency
        self.directed = directed

    @classmethod
    def without_edges(cls, n_nodes: int) -> "Graph":
        """Return a graph of isolated nodes."""
        return cls(sp.csr_array((n_nodes, n_nodes), dtype=np.float32))

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return int(self.adjacency.shape[0])

    @property
    def degrees(self) -> np.ndarray:
        """The total weight of the edges that leave each node."""
        return self.derived("degrees", lambda: _row_totals(self.adjacency))

    @property
    def in_degrees(self) -> np.ndarray:
        """The total weight of the edges that arrive at each node."""
        if not self.directed:
            return self.degrees
        return self.derived("in_degrees", lambda: _row_totals(self.incoming))

    @property
    def incoming(self) -> sp.csr_array:
        """The transposed adjacency: row i holds the edges that arrive at node i."""
        return self.derived("incoming", self.adjacency.T.tocsr) if self.directed else self.adjacency

    @property
    def normalized(self) -> sp.csr_array:
        """Â = D̃^-½ (A + I) D̃^-½, the operator of a graph convolution."""
        return self.derived("normalized", lambda: self._scaled_by_degree(0.5, 0.5))

    @property
    def random_walk(self) -> sp.csr_array:
        """P = D̃^-1 (A + I), whose rows sum to 1."""
        return self.derived("random_walk", lambda: self._scaled_by_degree(1.0, 0.0))

    @property
    def reverse_walk(self) -> sp.csr_array:
        """Pᵀ, whose row v holds the share that each node takes from v."""
        return self.derived("reverse_walk", lambda: self._scaled_by_degree(0.0, 1.0, reverse=True))

    def _scaled_by_degree(
        self, row_power: float, column_power: float, reverse: bool = False
    ) -> sp.csr_array:
        links = self.adjacency if reverse else self.incoming
        operator = links + sp.eye_array(self.n_nodes, dtype=np.float32, format="csr")
        degrees = 1 + self.in_degrees
        if row_power:
            row_scale = (degrees**-row_power).astype(np.float32)
            operator.data *= np.repeat(row_scale, np.diff(operator.indptr))
        if column_power:
            column_scale = (degrees**-column_power).astype(np.float32)
            for part in row_blocks(operator.nnz, 1):
                operator.data[part] *= column_scale[operator.indices[part]]
        return operator


def _row_totals(matrix: sp.csr_array) -> np.ndarray:
    """Return the row sums in float64, without a float64 copy of the whole matrix."""
    blocks = row_blocks(matrix.shape[0], matrix.nnz // matrix.shape[0])
    parts = [matrix] if len(blocks) == 1 else (matrix[rows] for rows in blocks)
    ones = np.ones(matrix.shape[1])
    return np.concatenate([part @ ones for part in parts])


def read_graph(adjacency: Any, *, directed: bool = False, node_ids: Any = None) -> Graph:
    """Return the `Graph` for any supported adjacency; equal input gives the same object.

    `node_ids` only sets the order of a NetworkX graph's nodes.
    """
    matrix = as_matrix(adjacency, node_ids)
    if matrix.dtype == object:
        check_adjacency(adjacency)  # raises, naming the type that the user passed
    return shared(
        adjacency,
        (Graph, matrix, directed),
        lambda: Graph(check_adjacency(matrix, directed=directed), directed),
    )
