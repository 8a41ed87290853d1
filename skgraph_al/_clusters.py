"""Distances and k-means among the rows of a dense array, in its own precision and in blocks."""

import warnings
from functools import cache
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from skgraph_al._memory import row_blocks

# k-means places its centres by this many points, or by this many per cluster if that is more.
_SAMPLE_SIZE = 20_000
_SAMPLE_PER_CLUSTER = 100


def squared_lengths(points: np.ndarray) -> np.ndarray:
    """Return the squared Euclidean length of each row."""
    return np.einsum("ij,ij->i", points, points)


def squared_distances(
    few: np.ndarray, points: np.ndarray, squares: np.ndarray | None = None
) -> np.ndarray:
    """Return a row for each of `few`. `squares` may hold the `squared_lengths` of `points`.

    scikit-learn's checks and float64 copies cost several times more in a loop over picks.
    """
    result = (-2 * few) @ points.T
    result += squared_lengths(few)[:, None]
    result += squared_lengths(points) if squares is None else squares
    return np.maximum(result, 0, out=result)


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the index of each point's nearest centre.

    Examples
    --------
    >>> nearest(np.array([[0.0], [4.0], [9.0]]), np.array([[10.0], [1.0]]))
    array([1, 1, 0])
    """
    # About the centres' mean, a large common part cannot drown the differences.
    middle = centres.mean(axis=0)
    shifted = centres - middle
    bias = squared_lengths(shifted) / 2 + shifted @ middle
    found = np.empty(len(points), dtype=np.intp)
    for rows in row_blocks(len(points), 8 * len(centres)):
        closeness = points[rows] @ shifted.T
        closeness -= bias
        found[rows] = closeness.argmax(axis=1)
    return found


def offsets(points: np.ndarray, centres: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return each point's distance from the centre of its group."""
    blocks = row_blocks(len(points), 8 * points.shape[1])
    return np.sqrt(
        np.concatenate([squared_lengths(points[r] - centres[groups[r]]) for r in blocks])
    )


def nearest_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return each point's distance to the nearest of `centres`; infinite if there is none."""
    if len(centres) == 0:
        return np.full(len(points), np.inf, dtype=points.dtype)
    return offsets(points, centres, nearest(points, centres))


def group_means(points: np.ndarray, groups: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Return the mean point of each group; for an empty group, its row of `otherwise`."""
    members = sp.csc_array(
        (np.ones(len(points), dtype=points.dtype), groups, np.arange(len(points) + 1)),
        shape=(len(otherwise), len(points)),
    )
    sizes = np.bincount(groups, minlength=len(otherwise))[:, None]
    return np.divide(members @ points, sizes, out=otherwise.copy(), where=sizes > 0)


def k_means(
    points: np.ndarray, n_clusters: int, seed: int = 0, max_iter: int = 50, init: Any = "k-means++"
) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's cluster, and the centres. Among many points, a sample places those."""
    sample, size = points, max(_SAMPLE_SIZE, _SAMPLE_PER_CLUSTER * n_clusters)
    if len(points) > size:
        sample = points[np.random.default_rng(seed).choice(len(points), size, replace=False)]
    model = KMeans(
        min(n_clusters, len(points)), init=init, n_init=1, max_iter=max_iter, random_state=seed
    )
    # Several threads would add up in an order that differs from run to run. Fewer distinct points
    # than clusters is normal, as before the first label.
    with (
        _openmp().limit(limits=1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        centres = model.fit(sample).cluster_centers_
    return model.labels_ if sample is points else nearest(points, centres), centres


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
