"""Clustering of propagated features (Wu et al., 2019)."""

from typing import Any

import numpy as np

from skgraph_al._clusters import (
    group_means,
    nearest,
    nearest_distances,
    offsets,
    squared_distances,
    squared_lengths,
)
from skgraph_al._progress import progress
from skgraph_al.strategies._base import Picks, Strategy, highest, round_generator
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._geometry import Geometry, least_per_group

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
        for _ in progress(range(_MAX_ITERATIONS), desc="Moving medoids"):
            # The last cluster is that of the settled nodes, which needs no centre.
            means = group_means(points, clusters, points[np.append(nodes[chosen], 0)])
            medoids = least_per_group(offsets(points, means, clusters)[nodes], clusters[nodes])
            medoids = medoids[:n_instances]
            if np.array_equal(medoids, chosen):
                break
            chosen, clusters = medoids, _assign(points, nodes[medoids], to_settled)
        order, sizes = highest(np.bincount(clusters)[:n_instances], n_instances)
        return chosen[order], sizes


def _spread_out(
    points: np.ndarray,
    nodes: np.ndarray,
    to_chosen: np.ndarray,
    n_instances: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Greedy k-means++, which unlike scikit-learn's keeps to a pool and to earlier centres."""
    chosen, is_free, squares = [], np.ones(len(nodes), dtype=bool), squared_lengths(points)
    for _ in progress(range(n_instances), desc="Choosing", unit="node"):
        free = np.flatnonzero(is_free)
        lengths = to_chosen[nodes[free]]
        # Dividing by exponential noise draws in proportion to the squared distance.
        keys = np.where(np.isinf(lengths), 1, lengths**2) / rng.exponential(size=len(free))
        trials = free[np.argpartition(keys, -min(_N_TRIALS, len(free)))[-_N_TRIALS:]]
        outcomes = squared_distances(points[nodes[trials]], points, squares)
        np.minimum(np.sqrt(outcomes, out=outcomes), to_chosen, out=outcomes)
        best = outcomes.sum(axis=1).argmin()
        to_chosen, is_free[trials[best]] = outcomes[best].copy(), False
        chosen.append(trials[best])
    return np.array(chosen)


def _assign(points: np.ndarray, medoids: np.ndarray, to_settled: np.ndarray) -> np.ndarray:
    """Return each point's nearest medoid, or len(medoids) where a settled node is nearer."""
    clusters = nearest(points, points[medoids])
    clusters[to_settled < offsets(points, points[medoids], clusters)] = len(medoids)
    # Among equal points, each medoid must still keep a cluster.
    clusters[medoids] = np.arange(len(medoids))
    return clusters
