"""Strategies that ignore the model: the controls that any other has to beat."""

from typing import Any

import numpy as np

from skgraph_al.strategies._base import Picks, Strategy, highest, round_generator
from skgraph_al.strategies._belief import Belief


class Random(Strategy):
    """Ask about unsettled nodes at random.

    Parameters
    ----------
    random_state : int, optional
        With a seed, the same answers and pool give the same nodes.
    """

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        return highest(round_generator(self.random_state, belief).random(len(nodes)), n_instances)


class Degree(Strategy):
    """Ask about the unsettled nodes with the most outgoing edge weight."""

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        return highest(belief.influence.graph.degrees[nodes], n_instances)
