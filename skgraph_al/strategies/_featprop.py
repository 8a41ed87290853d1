"""Clustering of propagated features (Wu et al., 2019)."""

from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from skgraph_al.strategies._base import Picks, Strategy, highest, round_generator
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._geometry import (
    Geometry,
    distances,
    group_means,
    least_per_group,
    nearest_distances,
)

_N_TRIALS = 32
_MAX_ITERATIONS = 10


class FeatProp(Strategy):
    """Ask about the medoids of clusters of Â²X. It needs no model.

    The score is the number of nodes in the medoid's cluster.

    Parameters
    ----------
    random_state : int, optional

    Notes
    -----
    The paper clusters once, for the whole budget, which one query with that `n_instances` does
    too. So that batches can follow each other, settled nodes count here as medoids that cannot
    move. A medoid is the pool node nearest to its cluster's mean, and X is cut to 128 directions.
    """

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        points, rng = Geometry.of(belief).smoothed, round_generator(self.random_state, belief)
        to_settled = nearest_distances(points, points[~belief.is_open])
        chosen = _spread_out(points, nodes, to_settled, n_instances, rng)
        clusters = _assign(points, nodes[chosen], to_settled)
        for _ in range(_MAX_ITERATIONS):
            # The last cluster is that of the settled nodes, which needs no centre.
            means = group_means(points, clusters, points[np.append(nodes[chosen], 0)])
            inside = np.flatnonzero(clusters[nodes] < n_instances)
            groups = clusters[nodes[inside]]
            offsets = np.linalg.norm(points[nodes[inside]] - means[groups], axis=1)
            medoids = inside[least_per_group(offsets, groups)]
            if np.array_equal(medoids, chosen):
                break
            chosen, clusters = medoids, _assign(points, nodes[medoids], to_settled)
        order, sizes = highest(np.bincount(clusters)[:n_instances], n_instances)
        return chosen[order], sizes


def _spread_out(
    points: np.ndarray,
    nodes: np.ndarray,
    nearest: np.ndarray,
    n_instances: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Greedy k-means++, which unlike scikit-learn's keeps to a pool and to earlier centres."""
    chosen, is_free = [], np.ones(len(nodes), dtype=bool)
    for _ in range(n_instances):
        free = np.flatnonzero(is_free)
        # Dividing by exponential noise draws in proportion to the squared distance.
        weights = np.where(np.isinf(nearest[nodes[free]]), 1, nearest[nodes[free]] ** 2)
        trials = free[highest(weights / rng.exponential(size=len(free)), _N_TRIALS)[0]]
        outcomes = np.minimum(distances(points[nodes[trials]], points), nearest)
        best = outcomes.sum(axis=1).argmin()
        nearest, is_free[trials[best]] = outcomes[best], False
        chosen.append(trials[best])
    return np.array(chosen)


def _assign(points: np.ndarray, medoids: np.ndarray, to_settled: np.ndarray) -> np.ndarray:
    """Return each point's nearest medoid, or len(medoids) where a settled node is nearer."""
    clusters, lengths = pairwise_distances_argmin_min(points, points[medoids])
    clusters[to_settled < lengths] = len(medoids)
    # Among equal points, each medoid must still keep a cluster.
    clusters[medoids] = np.arange(len(medoids))
    return clusters
