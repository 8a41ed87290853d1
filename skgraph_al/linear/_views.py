"""Describe each node by its own features, its neighbours' and those of its wider surroundings."""

from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from skgraph_al.graph import Graph, NodeFeatures

N_STEPS = 10
RESTART = 0.1
_N_SIGNALS = 256
# Up to this many columns, the exact axes are found faster than random projections find them.
_EXACT_COLUMNS = 768


def _own(graph: Graph, values: np.ndarray, transpose: bool = False) -> np.ndarray:
    return values


def _neighbors(graph: Graph, values: np.ndarray, transpose: bool = False) -> np.ndarray:
    return (graph.adjacency if transpose else graph.adjacency.T) @ values


def _diffused(graph: Graph, values: np.ndarray, transpose: bool = False) -> np.ndarray:
    step = (1 - RESTART) * (graph.normalized.T if transpose else graph.normalized)
    states, restarts = values, RESTART * values
    for _ in range(N_STEPS):
        states = step @ states
        states += restarts
    return states


class View(NamedTuple):
    """A linear map over nodes, and the most components kept of its result.

    Classes follow the leading components more closely than a plain projection assumes, so those
    are stressed. The stress stops at `cap` times the median energy: a few loud columns of a node's
    own features must not drown the rest.
    """

    propagate: Callable[..., np.ndarray]
    width: int
    cap: float


VIEWS = {
    "diffused": View(_diffused, 96, np.inf),
    "neighbors": View(_neighbors, 32, 3.0),
    "own": View(_own, 96, 3.0),
}
# Prior variances of the weights on each view and on the intercept, for three kinds of graph.
PRIORS = np.array(
    [
        [3.0, 0.2, 0.3, 1.0],  # linked nodes tend to share a class
        [0.1, 0.1, 2.0, 1.0],  # links say nothing
        [0.3, 2.0, 2.0, 1.0],  # linked nodes differ, in ways that depend on the class
    ]
)


class NodeViews:
    """Every node's unit vector in each of `VIEWS`, side by side, then a column of ones.

    Attributes
    ----------
    matrix : ndarray of float32, shape (n_nodes, n_columns)
    groups : ndarray of int, shape (n_columns,)
        The view of each column; the last group is the intercept.
    mean_squares : ndarray of shape (n_columns,)
    priors : ndarray of shape (n_priors, n_groups)
        `PRIORS`, led by the one that the graph suggests before any answer.
    """

    def __init__(self, graph: Graph, features: Any) -> None:
        self._axes = _principal_axes(features, _N_SIGNALS)
        self._mean = features.mean(axis=0) @ self._axes
        signals = self._signals(features)
        self._bases, parts = [], []
        for view in VIEWS.values():
            states = view.propagate(graph, signals)
            self._bases.append(_leading_basis(states, view))
            parts.append(states @ self._bases[-1])
        self.matrix = _join(parts)
        widths = [*(basis.shape[1] for basis in self._bases), 1]
        self.groups = np.repeat(np.arange(len(widths)), widths)
        # Features that are mostly noise agree along no edges, and so say nothing against them.
        trusts_edges = _is_like_noise(signals) or _neighbors_are_alike(graph, signals)
        self.priors = PRIORS if trusts_edges else PRIORS[[1, 0, 2]]
        self.mean_squares = np.einsum("ij,ij->j", self.matrix, self.matrix) / len(self.matrix)

    def transform(self, graph: Graph, features: Any) -> np.ndarray:
        """Return `matrix` for another graph, in the columns that were fitted on this one."""
        signals = self._signals(features)
        pairs = zip(VIEWS.values(), self._bases, strict=True)
        return _join([view.propagate(graph, signals @ basis) for view, basis in pairs])

    def sources(self, graph: Graph, features: Any, node: int, weights: np.ndarray) -> np.ndarray:
        """Return what each node's features add to `matrix[node] @ weights`, less the intercept."""
        signals = self._signals(features)
        target = (np.arange(graph.n_nodes) == node).astype(np.float32)
        total = np.zeros((graph.n_nodes, weights.shape[1]))
        for group, (view, basis) in enumerate(zip(VIEWS.values(), self._bases, strict=True)):
            shares = view.propagate(graph, target, transpose=True)
            if length := np.linalg.norm(shares @ signals @ basis):
                total += (
                    shares[:, None] / length * (signals @ (basis @ weights[self.groups == group]))
                )
        return total

    def _signals(self, features: Any) -> np.ndarray:
        return (features @ self._axes - self._mean).astype(np.float32, copy=False)


def node_views(graph: Graph, features: NodeFeatures) -> NodeViews:
    """Return the views of a graph and its features, computed once while both live."""
    by_graph: WeakKeyDictionary[Graph, NodeViews] = features.derived("views", WeakKeyDictionary)
    if graph not in by_graph:
        by_graph[graph] = NodeViews(graph, features.matrix)
    return by_graph[graph]


def _principal_axes(matrix: Any, n_axes: int) -> np.ndarray:
    if matrix.shape[1] > _EXACT_COLUMNS:
        # The seed is fixed so that the views depend on the data alone, and can be shared.
        return randomized_svd(matrix, n_axes, n_iter=3, random_state=0)[2].T
    gram = matrix.T @ matrix
    return np.linalg.eigh(gram.toarray() if sp.issparse(gram) else gram)[1][:, ::-1][
        :, :n_axes
    ].copy()


def _leading_basis(states: np.ndarray, view: View) -> np.ndarray:
    """Return the leading axes of the rows' directions."""
    directions = normalize(states)
    directions -= directions.mean(axis=0)
    energies, axes = np.linalg.eigh(directions.T @ directions)
    energies, axes = np.maximum(energies[::-1][: view.width], 0), axes[:, ::-1][:, : view.width]
    typical = max(np.median(energies), 1e-6 * energies[0], 1e-12)
    return axes * np.minimum(energies / typical, view.cap) ** 0.25


def _is_like_noise(signals: np.ndarray) -> bool:
    """Tell whether no component stands out from Marchenko and Pastur's law for pure noise."""
    variances = signals.var(axis=0)
    noise_edge = np.median(variances) * (1 + np.sqrt(signals.shape[1] / len(signals))) ** 2
    return bool(variances.max() < 1.3 * noise_edge)


def _neighbors_are_alike(graph: Graph, signals: np.ndarray) -> bool:
    """Tell whether a leading column, or all together, correlate with their neighbours' mean.

    The bar is low, because ignoring edges that matter costs far more than heeding idle ones.
    """
    weights = graph.adjacency.sum(axis=0)
    linked = np.flatnonzero(weights)
    if len(linked) == 0:
        return False
    own, around = (
        normalize(values - values.mean(axis=0), axis=0)
        for values in (signals[linked], _neighbors(graph, signals)[linked] / weights[linked, None])
    )
    correlations, noise = (own * around).sum(axis=0), np.sqrt(2 / len(linked))
    together = correlations.sum() / np.sqrt(len(correlations))
    return bool(together > 2 * noise or correlations[:16].max() > 0.05 + 2 * noise)


def _join(parts: list[np.ndarray]) -> np.ndarray:
    ones = np.ones((len(parts[0]), 1), dtype=np.float32)
    return np.hstack([*(normalize(part, copy=False) for part in parts), ones])
