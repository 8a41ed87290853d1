"""Nodes as points: their features, smoothed over the graph."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import randomized_svd

from skgraph_al._memory import require_memory
from skgraph_al.graph import Graph, NodeFeatures, Propagator
from skgraph_al.strategies._belief import Belief

Result = TypeVar("Result")

# Smoothing fills sparse features in, so wide ones are cut to this many directions first.
_N_COMPONENTS = 128
_EXACT_COLUMNS = 1024


class Geometry:
    """A graph with its features. What is derived from the two is kept while both live."""

    def __init__(self, graph: Graph, features: NodeFeatures) -> None:
        self.graph = graph
        self.features = features

    @classmethod
    def of(cls, belief: Belief) -> "Geometry":
        """Return the graph and features of the classifier, or of a committee's first."""
        return cls(belief.influence.graph, belief.estimators[0].node_features())

    def derived(self, key: Hashable, build: Callable[[], Result]) -> Result:
        """Return `build()`, computed once per graph, features and `key`."""
        return self.features.derived_on(self.graph, key, build)

    @property
    def components(self) -> np.ndarray:
        """The features, dense, in their leading singular directions if they are wide."""
        return self.features.derived("leading_components", lambda: _reduce(self.features.matrix))

    @property
    def smoothed(self) -> np.ndarray:
        """Â² times `components`: what a two-layer linear graph network sees of each node."""

        def build() -> np.ndarray:
            self.require_copies(2, "Smoothing")
            return Propagator(self.graph.normalized).polynomial(self.components, (0, 0, 1))

        return self.derived("smoothed", build)

    def require_copies(self, n_copies: int, work: str) -> None:
        """Refuse `work` unless so many arrays of the size of `components` fit in memory."""
        n_nodes, n_columns = self.features.matrix.shape
        require_memory(
            4 * n_copies * n_nodes * min(n_columns, _N_COMPONENTS),
            f"{work} the features of {n_nodes:,} nodes",
            "Use fewer features, or a strategy that reads none, such as IGP.",
        )


def least_per_group(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the index of the least value in each group that has any, in the groups' order."""
    least = np.full(groups.max() + 1, np.inf, dtype=values.dtype)
    np.minimum.at(least, groups, values)
    found = np.flatnonzero(values == least[groups])
    return found[np.unique(groups[found], return_index=True)[1]]


def _reduce(matrix: Any) -> np.ndarray:
    if matrix.shape[1] <= _N_COMPONENTS:
        return matrix.toarray() if sp.issparse(matrix) else matrix
    if not sp.issparse(matrix) and matrix.shape[1] <= _EXACT_COLUMNS:
        return matrix @ np.linalg.eigh(matrix.T @ matrix)[1][:, -_N_COMPONENTS:]
    # A fixed seed keeps the result a function of the features, and so safe to share.
    left, values, _ = randomized_svd(matrix, _N_COMPONENTS, n_iter=3, random_state=0)
    return np.ascontiguousarray(left * values, dtype=np.float32)
