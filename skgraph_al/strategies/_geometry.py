"""Nodes as points: features smoothed over the graph, and distances and clusters among them."""

import warnings
from collections.abc import Callable, Hashable
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.utils.extmath import randomized_svd

from skgraph_al.graph import Graph, NodeFeatures
from skgraph_al.graph._cache import Memo
from skgraph_al.strategies._belief import Belief

Result = TypeVar("Result")

# Smoothing fills sparse features in, so wide ones are cut to this many directions first.
_N_COMPONENTS = 128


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
        memos: WeakKeyDictionary[Graph, Memo] = self.features.derived("by_graph", WeakKeyDictionary)
        return memos.setdefault(self.graph, Memo()).derived(key, build)

    @property
    def components(self) -> np.ndarray:
        """The features, dense, in their leading singular directions if they are wide."""
        return self.features.derived("leading_components", lambda: _reduce(self.features.matrix))

    @property
    def smoothed(self) -> np.ndarray:
        """Â² times `components`: what a two-layer linear graph network sees of each node."""
        operator = self.graph.normalized
        return self.derived("smoothed", lambda: operator @ (operator @ self.components))


def distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return all Euclidean distances between two sets of rows, one of which must be small.

    scikit-learn's checks and float64 copies cost several times more in a loop over picks.
    """
    squares = points @ (-2 * others.T)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def nearest_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return each point's distance to the nearest of `centres`; infinite if there is none."""
    if len(centres) == 0:
        return np.full(len(points), np.inf, dtype=points.dtype)
    return pairwise_distances_argmin_min(points, centres)[1].astype(points.dtype)


def cluster(points: np.ndarray, n_clusters: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's k-means cluster, and its distance from that cluster's centre."""
    with warnings.catch_warnings():
        # Fewer distinct points than clusters is normal, as before the first label.
        warnings.simplefilter("ignore", ConvergenceWarning)
        kmeans = KMeans(min(n_clusters, len(points)), max_iter=50, random_state=seed).fit(points)
    return kmeans.labels_, np.linalg.norm(points - kmeans.cluster_centers_[kmeans.labels_], axis=1)


def group_means(points: np.ndarray, groups: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Return the mean point of each group; for an empty group, its row of `otherwise`."""
    members = sp.csc_array(
        (np.ones(len(points), dtype=points.dtype), groups, np.arange(len(points) + 1)),
        shape=(len(otherwise), len(points)),
    )
    sizes = members.sum(axis=1)[:, None]
    return np.divide(members @ points, sizes, out=otherwise.copy(), where=sizes > 0)


def least_per_group(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the index of the least value in each group that has any, in the groups' order."""
    order = np.argsort(values, kind="stable")
    return order[np.unique(groups[order], return_index=True)[1]]


def _reduce(matrix: sp.csr_array | np.ndarray) -> np.ndarray:
    if matrix.shape[1] <= _N_COMPONENTS:
        return matrix.toarray() if sp.issparse(matrix) else matrix  # type: ignore[union-attr]
    # A fixed seed keeps the result a function of the features, and so safe to share.
    left, values, _ = randomized_svd(matrix, _N_COMPONENTS, n_iter=3, random_state=0)
    return np.ascontiguousarray(left * values, dtype=np.float32)
