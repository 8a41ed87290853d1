"""Greedy k-centre selection (Sener and Savarese, ICLR 2018)."""

from typing import Any

import numpy as np

from skgraph_al._clusters import nearest_distances, squared_distances, squared_lengths
from skgraph_al.strategies._base import Picks, Strategy, round_generator
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._geometry import Geometry
from skgraph_al.strategies._greedy import greedy


def k_centres(points: np.ndarray, centres: np.ndarray, n_instances: int) -> Picks:
    """Take, one at a time, the point farthest from `centres` and from the points taken before.

    Returns their indices and those distances.

    Examples
    --------
    >>> k_centres(np.array([[1.0], [4.0], [9.0], [10.0]]), np.array([[0.0]]), 2)
    (array([3, 1]), array([10.,  4.]))
    """
    nearest = nearest_distances(points, centres)
    # About their mean, the points' distances lose the least to rounding.
    points = points - points.mean(axis=0)
    squares = squared_lengths(points)

    def rescore(picks: list[int]) -> np.ndarray:
        if picks:
            (to_last,) = squared_distances(points[picks[-1:]], points, squares)
            np.minimum(nearest, np.sqrt(to_last), out=nearest)
        return nearest

    return greedy(rescore, n_instances)


class CoreSet(Strategy):
    """Ask about the nodes that lie farthest from any settled one in the classifier's `embed()`.

    The score is that distance. It favours outliers.

    Parameters
    ----------
    random_state : int, optional
        While no node is settled, distances are measured from a random one.

    Notes
    -----
    This is the paper's greedy rule, without its integer program. Before the first label there are
    no hidden states, so Â²X stands in. A committee's states are joined side by side.
    """

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        states = [each.embed() for each in belief.estimators if hasattr(each, "targets_")]
        points = np.hstack(states or [Geometry.of(belief).smoothed], dtype=np.float32)
        centres = np.flatnonzero(~belief.is_open)
        if len(centres) == 0:
            centres = round_generator(self.random_state, belief).choice(nodes, 1)
        return k_centres(points[nodes], points[centres], n_instances)
