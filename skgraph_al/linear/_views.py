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
POWER = 0.5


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
    """A linear map over nodes, the most components kept of it, and their usual prior variance."""

    propagate: Callable[..., np.ndarray]
    width: int
    variance: float


VIEWS = {
    "diffused": View(_diffused, 96, 3.0),
    "neighbors": View(_neighbors, 32, 0.2),
    "own": View(_own, 96, 0.3),
}
_INTERCEPT_VARIANCE = 1.0


class NodeViews:
    """Every node's unit vector in each of `VIEWS`, side by side, then a column of ones.

    Attributes
    ----------
    matrix : ndarray of float32, shape (n_nodes, n_columns)
    groups : ndarray of int, shape (n_columns,)
        The view of each column; the last group is the intercept.
    variances : ndarray of shape (n_groups,)
        The prior variance of each group's weights before any answer.
    mean_squares : ndarray of shape (n_columns,)
    """

    def __init__(self, graph: Graph, features: Any) -> None:
        self._axes = _principal_axes(features, _N_SIGNALS)
        self._mean = features.mean(axis=0) @ self._axes
        signals = self._signals(features)
        self._bases, parts = [], []
        for view in VIEWS.values():
            states = view.propagate(graph, signals)
            self._bases.append(_leading_basis(states, view.width))
            parts.append(states @ self._bases[-1])
        self.matrix = _join(parts)
        widths = [*(basis.shape[1] for basis in self._bases), 1]
        self.groups = np.repeat(np.arange(len(widths)), widths)
        self.variances = np.array([*(v.variance for v in VIEWS.values()), _INTERCEPT_VARIANCE])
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


def _leading_basis(states: np.ndarray, width: int) -> np.ndarray:
    """Return the leading axes of the rows' directions, each scaled by the root of its spread.

    Classes follow the large-scale structure more than a plain projection assumes.
    """
    directions = normalize(states)
    directions -= directions.mean(axis=0)
    energies, axes = np.linalg.eigh(directions.T @ directions)
    return (axes * np.maximum(energies, 0) ** (POWER / 2))[:, ::-1][:, :width].copy()


def _join(parts: list[np.ndarray]) -> np.ndarray:
    ones = np.ones((len(parts[0]), 1), dtype=np.float32)
    return np.hstack([*(normalize(part, copy=False) for part in parts), ones])
