"""Random, sparser stand-ins for an operator's rows, whose expected value is those rows."""

import numpy as np
import scipy.sparse as sp

from skgraph_al.graph import Graph
from skgraph_al.nn._field import row_lengths


class NeighborSampler:
    """Draw rows of `operator` that hold a node's own weight and at most `n_neighbors` others.

    A row with no more neighbours than that is exact. From a longer one, neighbours are drawn in
    proportion to their weight, at even steps from a random start. So each entry is unbiased, and
    off by less than the row's sum over `n_neighbors`. The time does not grow with the degree.
    """

    def __init__(self, operator: sp.csr_array, n_neighbors: int, rng: np.random.Generator) -> None:
        self._draws, self._n_neighbors, self._rng = _WeightedDraws(operator), n_neighbors, rng
        self._operator, self._own = operator, operator.diagonal()

    def __call__(self, nodes: np.ndarray) -> sp.csr_array:
        """Return a new draw, with a row for each of `nodes` and a column for every node."""
        operator, k, own = self._operator, self._n_neighbors, self._own[nodes]
        is_long = row_lengths(operator, nodes) > k + (own != 0)
        hubs = nodes[is_long, None]
        places = (self._rng.random(hubs.shape) + np.arange(k)) / k
        drawn, totals = self._draws(hubs, places)
        weights = np.column_stack([own[is_long], np.where(drawn == hubs, 0, totals / k)])
        sampled = _rows_of(np.hstack([hubs, drawn]), weights, operator)
        both = sp.vstack([operator[nodes[~is_long]], sampled], format="csr")
        return both[np.argsort(np.argsort(is_long, kind="stable"))]


class WalkSampler:
    """Draw rows of Σ_t chances[t − 1] Â^t from the ends of `n_walks` random walks per node.

    Each entry is unbiased, with a variance that falls as 1 / `n_walks`, at any number of hops.
    """

    def __init__(
        self, graph: Graph, chances: np.ndarray, n_walks: int, rng: np.random.Generator
    ) -> None:
        self._walk, self._n_walks, self._rng = graph.random_walk, n_walks, rng
        self._draws, self._limits = _WeightedDraws(self._walk), np.cumsum(chances)[:-1]
        self._roots = degree_roots(graph)

    def __call__(self, nodes: np.ndarray) -> sp.csr_array:
        """Return a new draw, with a row for each of `nodes` and a column for every node."""
        ends = np.repeat(nodes[:, None], self._n_walks, axis=1)
        places = (self._rng.random((len(nodes), 1)) + np.arange(self._n_walks)) / self._n_walks
        lengths = 1 + np.searchsorted(self._limits, places, side="right")
        for step in range(lengths.max()):
            walkers = ends[goes_on := lengths > step]
            ends[goes_on] = self._draws(walkers, self._rng.random(len(walkers)))[0]
        weights = self._roots[nodes, None] / self._roots[ends] / self._n_walks
        return _rows_of(ends, weights, self._walk)


def degree_roots(graph: Graph) -> np.ndarray:
    """Return D̃^½, for which Â = D̃^½ P D̃^-½. The same holds for every polynomial in them."""
    return np.sqrt(1 + graph.incoming @ np.ones(graph.n_nodes, dtype=np.float32), dtype=np.float64)


class _WeightedDraws:
    """Finds the entry at a given share of a row's total weight."""

    def __init__(self, operator: sp.csr_array) -> None:
        self._operator, self._before = operator, np.zeros(operator.nnz + 1)
        self._before[1:] = operator.data
        np.cumsum(self._before, out=self._before)

    def __call__(self, rows: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the columns at `places` in [0, 1) along `rows`, and the rows' total weights."""
        starts, stops = self._operator.indptr[rows], self._operator.indptr[rows + 1]
        totals = self._before[stops] - self._before[starts]
        slots = np.searchsorted(self._before, self._before[starts] + places * totals, side="right")
        return self._operator.indices[np.clip(slots - 1, starts, stops - 1)], totals


def _rows_of(columns: np.ndarray, weights: np.ndarray, like: sp.csr_array) -> sp.csr_array:
    """Return the rows with these `weights` at these `columns`, added up where those repeat."""
    n_rows, width = columns.shape
    offsets = np.arange(n_rows + 1, dtype=like.indptr.dtype) * width
    parts = weights.astype(np.float32).ravel(), columns.astype(offsets.dtype).ravel(), offsets
    rows = sp.csr_array(parts, (n_rows, like.shape[1]))
    rows.sum_duplicates()
    return rows
