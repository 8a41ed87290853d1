"""Greedy coverage of the graph by two-hop neighbourhoods, without ever holding them all."""

import numpy as np
import scipy.sparse as sp

from skgraph_al._memory import require_memory
from skgraph_al.graph import Graph
from skgraph_al.strategies._frontier import push

# Steps of walks that one pick may follow. Next to a hub, every neighbourhood is most of the graph.
_WORK_PER_PICK = 2**22
_FIRST_BLOCK = 16
_SHORTLIST = 4096


class Coverage:
    """Pick from `nodes`, one at a time, the node that covers the most value not yet covered.

    A node covers all within two hops of it, and their rows of `balls` if those are given. Counting
    walks gives an upper bound on every gain, and exact gains are found in the order of their
    bounds until none can win. If the work runs out first, the best so far is taken. After a pick,
    only the walks into what it covers are counted again.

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
        incoming, outgoing = graph.derived("links", lambda: _links(graph))
        self._steps, self._steps_back = [outgoing, outgoing], [incoming, incoming]
        if balls is not None:
            self._steps.append(balls)
            self._steps_back.insert(0, balls.T.tocsr())
        self._nodes, everyone = nodes, np.arange(graph.n_nodes)
        self._left = values.astype(np.float64)
        self._work = _walk(self._steps_back, everyone, np.ones(graph.n_nodes))[nodes]
        self._left_on_walks = _walk(self._steps_back, everyone, self._left)[nodes]
        self._bounds = np.full(len(nodes), np.inf)
        # Once everything is covered, all gains tie and this order decides.
        self._by_degree = np.argsort(-graph.degrees[nodes], kind="stable")
        self._is_free = np.ones(len(nodes), dtype=bool)

    def cover(self, nodes: np.ndarray) -> None:
        """Count all that `nodes`, any distinct nodes of the graph, cover as covered."""
        is_reached = _walk(self._steps, nodes, np.ones(len(nodes))) > 0
        new = np.flatnonzero(is_reached & (self._left > 0))
        self._left_on_walks -= _walk(self._steps_back, new, self._left[new])[self._nodes]
        self._left[new] = 0

    def pick(self, is_allowed: np.ndarray | bool = True) -> tuple[int, float]:
        """Take the best of the free, allowed `nodes`; return its index among them and its gain."""
        self._bounds = np.minimum(self._bounds, self._upper_bounds())
        order = self._by_degree[(self._is_free & is_allowed)[self._by_degree]]
        order = self._within_work(order)

        best, n_exact = order[0], 0
        order = order[self._bounds[order] > 0]
        while n_exact < len(order):
            block = order[n_exact : 2 * n_exact + _FIRST_BLOCK]
            # Gains only fall, so an exact one is also the bound for later picks.
            self._bounds[block] = self._gains(block)
            n_exact += len(block)
            best = order[self._bounds[order[:n_exact]].argmax()]
            if (self._bounds[order[n_exact : n_exact + 1]] <= self._bounds[best]).all():
                break
        self._is_free[best] = False
        self.cover(self._nodes[[best]])
        return int(best), float(self._bounds[best])

    def _within_work(self, order: np.ndarray) -> np.ndarray:
        """Return `order` by falling bound, as far as one pick's work goes."""
        bounds = self._bounds[order]
        if len(order) > _SHORTLIST:
            # The work usually runs out among the highest, and then the rest need no sorting.
            is_high = bounds >= np.partition(bounds, -_SHORTLIST)[-_SHORTLIST]
            if self._work[order[is_high]].sum() >= _WORK_PER_PICK:
                order, bounds = order[is_high], bounds[is_high]
        order = order[np.argsort(-bounds, kind="stable")]
        return order[: 1 + np.searchsorted(np.cumsum(self._work[order]), _WORK_PER_PICK)]

    def _gains(self, block: np.ndarray) -> np.ndarray:
        reached = self._steps[0][self._nodes[block]]
        for step in self._steps[1:]:
            reached = reached @ step
        return _pattern(reached) @ self._left

    def _upper_bounds(self) -> np.ndarray:
        return np.clip(self._left_on_walks, 0, self._left.sum())


def _walk(steps: list[sp.csr_array], nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return for every node the total of `values` over the walks that lead to it from `nodes`."""
    totals = push(steps[0], nodes, values)
    for step in steps[1:]:
        nodes = np.flatnonzero(totals > 0)
        totals = push(step, nodes, totals[nodes])
    return totals


def _links(graph: Graph) -> tuple[sp.csr_array, sp.csr_array]:
    """Return each node's incoming and outgoing links, with self-loops, as ones."""
    n_links = graph.adjacency.nnz + graph.n_nodes
    require_memory(24 * n_links * (1 + graph.directed), f"Covering a graph of {n_links:,} links")
    incoming = _pattern(graph.normalized)
    return incoming, incoming.T.tocsr() if graph.directed else incoming


def _pattern(matrix: sp.csr_array) -> sp.csr_array:
    return sp.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), shape=matrix.shape)
