"""Greedy coverage of the graph by two-hop neighbourhoods, without ever holding them all."""

import numpy as np
import scipy.sparse as sp

from skgraph_al.graph import Graph

# Steps of walks that one pick may follow. Next to a hub, every neighbourhood is most of the graph.
_WORK_PER_PICK = 2**22
_FIRST_BLOCK = 16


class Coverage:
    """Pick from `nodes`, one at a time, the node that covers the most value not yet covered.

    A node covers all within two hops of it, and their rows of `balls` if those are given. Counting
    walks gives an upper bound on every gain, and exact gains are found in the order of their
    bounds until none can win. If the work runs out first, the best so far is taken.

    Examples
    --------
    >>> from skgraph_al.graph import adjacency_from_edges, read_graph
    >>> path = read_graph(adjacency_from_edges([(i, i + 1) for i in range(7)]))
    >>> coverage = Coverage(path, np.arange(8), values=np.ones(8))
    >>> coverage.cover(np.array([0]))
    >>> coverage.pick()
    (5, 5.0)
    """

    def __init__(
        self, graph: Graph, nodes: np.ndarray, values: np.ndarray, balls: sp.csr_array | None = None
    ) -> None:
        links = graph.derived("links", lambda: _pattern(graph.random_walk.T.tocsr()))
        self._steps = [links, links] if balls is None else [links, links, balls]
        self._nodes = nodes
        self._left = values.astype(np.float64)
        self._work = self._sum_over_walks(np.ones(graph.n_nodes))
        self._bounds = np.full(len(nodes), np.inf)
        # Once everything is covered, all gains tie and this order decides.
        self._by_degree = np.argsort(-graph.degrees[nodes], kind="stable")
        self.is_free = np.ones(len(nodes), dtype=bool)

    def cover(self, nodes: np.ndarray) -> None:
        """Count all that `nodes`, any nodes of the graph, cover as covered."""
        reached = np.zeros(len(self._left))
        reached[nodes] = 1
        for step in self._steps:
            reached = step.T @ reached
        self._left[reached > 0] = 0

    def pick(self, is_allowed: np.ndarray | bool = True) -> tuple[int, float]:
        """Take the best of the free, allowed `nodes`; return its index among them and its gain."""
        self._bounds = np.minimum(self._bounds, self._upper_bounds())
        order = self._by_degree[(self.is_free & is_allowed)[self._by_degree]]
        order = order[np.argsort(-self._bounds[order], kind="stable")]
        order = order[: 1 + np.searchsorted(np.cumsum(self._work[order]), _WORK_PER_PICK)]

        best, n_exact = order[0], 0
        while n_exact < len(order):
            block = order[n_exact : 2 * n_exact + _FIRST_BLOCK]
            # Gains only fall, so an exact one is also the bound for later picks.
            self._bounds[block] = self._gains(block)
            n_exact += len(block)
            best = order[self._bounds[order[:n_exact]].argmax()]
            if (self._bounds[order[n_exact : n_exact + 1]] <= self._bounds[best]).all():
                break
        self.is_free[best] = False
        self.cover(self._nodes[[best]])
        return int(best), float(self._bounds[best])

    def _gains(self, block: np.ndarray) -> np.ndarray:
        reached = self._steps[0][self._nodes[block]]
        for step in self._steps[1:]:
            reached = reached @ step
        return _pattern(reached) @ self._left

    def _upper_bounds(self) -> np.ndarray:
        return np.minimum(self._sum_over_walks(self._left), self._left.sum())

    def _sum_over_walks(self, values: np.ndarray) -> np.ndarray:
        for step in reversed(self._steps):
            values = step @ values
        return values[self._nodes]


def _pattern(matrix: sp.csr_array) -> sp.csr_array:
    return sp.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), shape=matrix.shape)
