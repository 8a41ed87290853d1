"""How much each node's label reaches each other node."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al.graph._graph import Graph
from skgraph_al.graph._propagator import Propagator, horner, pagerank_weights

# Longer walks fill their rows, and a few dense rows are then much faster to multiply.
_SPARSE_HOPS = 2
_FEW_ENTRIES = 2**20


class Influence:
    """The influence magnitude M = P^k as an operator. M is never formed: hubs make it dense.

    M[j, v] is the share of node j's k-hop representation that comes from node v.

    Parameters
    ----------
    graph : Graph
    n_hops : int
    hop_weights : ndarray of shape (n_hops + 1,), optional
        For a model that mixes depths, M = Σ_t hop_weights[t] P^t instead. They sum to 1.
    device : torch.device or "cpu", default="cpu"
        Where `spread` and `collect` multiply.

    Examples
    --------
    >>> from skgraph_al.graph import read_graph
    >>> path = read_graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    >>> Influence(path, n_hops=2).spread(np.array([0.0, 0.0, 1.0])).round(3)
    array([0.167, 0.278, 0.417], dtype=float32)
    """

    def __init__(
        self, graph: Graph, n_hops: int, hop_weights: np.ndarray | None = None, device: Any = "cpu"
    ) -> None:
        self.graph = graph
        self.n_hops = n_hops
        self.hop_weights = hop_weights
        self.device = device

    @classmethod
    def pagerank(cls, graph: Graph, n_hops: int, restart: float) -> "Influence":
        """Return personalised PageRank after `n_hops` steps of M ← (1 − a) P M + a I."""
        return cls(graph, n_hops, pagerank_weights(n_hops, restart))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Return M @ values: what each node receives from the nodes that influence it."""
        return self._propagator("random_walk").polynomial(values, self._weights)

    def collect(self, values: np.ndarray) -> np.ndarray:
        """Return Mᵀ @ values: each node's total over the nodes that it influences."""
        return self._propagator("reverse_walk").polynomial(values, self._weights)

    def reach(self, nodes: np.ndarray) -> sp.csr_array:
        """Return the columns of M for `nodes`, as the rows of a sparse matrix."""
        if self.n_hops > _SPARSE_HOPS and len(nodes) * self.graph.n_nodes <= _FEW_ENTRIES:
            return sp.csr_array(self.dense_reach(nodes))
        return horner(lambda each: each @ self.graph.reverse_walk, self._rows(nodes), self._weights)

    def dense_reach(self, nodes: np.ndarray) -> np.ndarray:
        """Return `reach` as an array. That is for a few nodes only."""
        if self.n_hops <= _SPARSE_HOPS:
            return self.reach(nodes).toarray()
        return self.spread(self._rows(nodes).T.toarray(order="C")).T

    def reach_sizes(self, nodes: np.ndarray) -> np.ndarray:
        """Return an upper bound on the number of nodes that each of `nodes` influences."""
        return self.graph.derived(("reach_sizes", self.n_hops), self._count_walks)[nodes]

    def reach_in_chunks(self, nodes: np.ndarray, max_entries: int) -> Iterator[sp.csr_array]:
        """Yield `reach` for consecutive parts of `nodes`, each of about `max_entries` at most."""
        chunk_of = np.cumsum(self.reach_sizes(nodes)) // max_entries
        for chunk in np.split(nodes, np.flatnonzero(np.diff(chunk_of)) + 1):
            yield self.reach(chunk)

    @property
    def _weights(self) -> list[float]:
        return [0.0] * self.n_hops + [1.0] if self.hop_weights is None else list(self.hop_weights)

    def _propagator(self, name: str) -> Propagator:
        key = name, str(self.device)
        return self.graph.derived(key, lambda: Propagator(getattr(self.graph, name), self.device))

    def _rows(self, nodes: np.ndarray) -> sp.csr_array:
        # With wider indices than the operator's, SciPy would copy the operator in every product.
        kind = self.graph.adjacency.indices.dtype
        ones, offsets = np.ones(len(nodes), np.float32), np.arange(len(nodes) + 1, dtype=kind)
        return sp.csr_array(
            (ones, np.asarray(nodes, kind), offsets), (len(ones), self.graph.n_nodes)
        )

    def _count_walks(self) -> np.ndarray:
        step, walks = self.graph.reverse_walk, np.ones(self.graph.n_nodes, dtype=np.float32)
        links = sp.csr_array((np.ones_like(step.data), step.indices, step.indptr), step.shape)
        for _ in range(self.n_hops):
            walks = np.minimum(links @ walks, self.graph.n_nodes)
        return walks.astype(np.float64)
