"""How much each node's label reaches each other node."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from skgraph_al.graph._graph import Graph


class Influence:
    """The influence magnitude M = P^k as an operator. M is never formed: hubs make it dense.

    M[j, v] is the share of node j's k-hop representation that comes from node v.

    Examples
    --------
    >>> from skgraph_al.graph import read_graph
    >>> path = read_graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    >>> Influence(path, n_hops=2).spread(np.array([0.0, 0.0, 1.0])).round(3)
    array([0.167, 0.278, 0.417])
    """

    def __init__(self, graph: Graph, n_hops: int) -> None:
        self.graph = graph
        self.n_hops = n_hops

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Return M @ values: what each node receives from the nodes that influence it."""
        for _ in range(self.n_hops):
            values = self.graph.random_walk @ values
        return values

    def collect(self, values: np.ndarray) -> np.ndarray:
        """Return Mᵀ @ values: each node's total over the nodes that it influences."""
        for _ in range(self.n_hops):
            values = self._step @ values
        return values

    def reach(self, nodes: np.ndarray) -> sp.csr_array:
        """Return the columns of M for `nodes`, as the rows of a sparse matrix."""
        rows = sp.csr_array(
            (np.ones(len(nodes), dtype=np.float32), nodes, np.arange(len(nodes) + 1)),
            shape=(len(nodes), self.graph.n_nodes),
        )
        for _ in range(self.n_hops):
            rows = rows @ self._step
        return rows

    def reach_in_chunks(self, nodes: np.ndarray, max_entries: int) -> Iterator[sp.csr_array]:
        """Yield `reach` for consecutive parts of `nodes`, each of about `max_entries` at most."""
        sizes = self.graph.derived(("reach_sizes", self.n_hops), self._bound_reach_sizes)
        chunk_of = np.cumsum(sizes[nodes]) // max_entries
        for chunk in np.split(nodes, np.flatnonzero(np.diff(chunk_of)) + 1):
            yield self.reach(chunk)

    @property
    def _step(self) -> sp.csr_array:
        return self.graph.derived("random_walk_transposed", self.graph.random_walk.T.tocsr)

    def _bound_reach_sizes(self) -> np.ndarray:
        links = self._step.astype(bool)
        walks = np.ones(self.graph.n_nodes)
        for _ in range(self.n_hops):
            walks = np.minimum(links @ walks, self.graph.n_nodes)
        return walks
