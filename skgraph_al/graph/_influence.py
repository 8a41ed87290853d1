"""How much each node's label reaches each other node."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al.graph._graph import Graph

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

    Examples
    --------
    >>> from skgraph_al.graph import read_graph
    >>> path = read_graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    >>> Influence(path, n_hops=2).spread(np.array([0.0, 0.0, 1.0])).round(3)
    array([0.167, 0.278, 0.417])
    """

    def __init__(self, graph: Graph, n_hops: int, hop_weights: np.ndarray | None = None) -> None:
        self.graph = graph
        self.n_hops = n_hops
        self.hop_weights = hop_weights

    @classmethod
    def pagerank(cls, graph: Graph, n_hops: int, restart: float) -> "Influence":
        """Return personalised PageRank after `n_hops` steps of M ← (1 − a) P M + a I."""
        weights = (1 - restart) ** np.arange(n_hops + 1.0)
        weights[:-1] *= restart
        return cls(graph, n_hops, weights)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Return M @ values: what each node receives from the nodes that influence it."""
        return self._walk(values, lambda each: self.graph.random_walk @ each)

    def collect(self, values: np.ndarray) -> np.ndarray:
        """Return Mᵀ @ values: each node's total over the nodes that it influences."""
        return self._walk(values, lambda each: self._step @ each)

    def reach(self, nodes: np.ndarray) -> sp.csr_array:
        """Return the columns of M for `nodes`, as the rows of a sparse matrix."""
        rows = sp.csr_array(
            (np.ones(len(nodes), dtype=np.float32), nodes, np.arange(len(nodes) + 1)),
            shape=(len(nodes), self.graph.n_nodes),
        )
        if self.hop_weights is not None and len(nodes) * self.graph.n_nodes <= _FEW_ENTRIES:
            # Long walks fill the rows, and a few dense ones are much faster to multiply.
            return sp.csr_array(self.spread(rows.T.toarray()).T)
        return self._walk(rows, lambda each: each @ self._step)

    def reach_in_chunks(self, nodes: np.ndarray, max_entries: int) -> Iterator[sp.csr_array]:
        """Yield `reach` for consecutive parts of `nodes`, each of about `max_entries` at most."""
        sizes = self.graph.derived(("reach_sizes", self.n_hops), self._bound_reach_sizes)
        chunk_of = np.cumsum(sizes[nodes]) // max_entries
        for chunk in np.split(nodes, np.flatnonzero(np.diff(chunk_of)) + 1):
            yield self.reach(chunk)

    def _walk(self, start: Any, step: Callable[[Any], Any]) -> Any:
        if self.hop_weights is None:
            for _ in range(self.n_hops):
                start = step(start)
            return start
        last, *earlier = self.hop_weights[::-1].tolist()
        total = last * start
        for weight in earlier:  # Horner's scheme
            total = step(total) + weight * start
        return total

    @property
    def _step(self) -> sp.csr_array:
        return self.graph.derived("random_walk_transposed", self.graph.random_walk.T.tocsr)

    def _bound_reach_sizes(self) -> np.ndarray:
        links = self._step.astype(bool)
        walks = np.ones(self.graph.n_nodes)
        for _ in range(self.n_hops):
            walks = np.minimum(links @ walks, self.graph.n_nodes)
        return walks
