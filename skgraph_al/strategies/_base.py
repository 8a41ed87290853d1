"""modAL's calling convention, written once for every strategy."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from skgraph_al._parameters import make_generator
from skgraph_al._threads import threads_for
from skgraph_al.strategies._belief import Belief

Picks = tuple[np.ndarray, np.ndarray]


class Strategy(BaseEstimator, ABC):
    """Base class of the query strategies. A subclass gives `_select`."""

    def __call__(self, learner: Any, X_pool: Any, n_instances: int = 1) -> Picks:
        """Choose distinct, unsettled nodes to ask about.

        Parameters
        ----------
        learner : modAL learner or committee, or a graph classifier in node form
        X_pool : array-like of shape (n,) or (n, 1)
            Node ids.
        n_instances : int, default=1
            Fewer are returned if fewer nodes are unsettled.

        Returns
        -------
        positions : ndarray of int
            Rows of `X_pool`, in the order chosen.
        scores : ndarray of float
        """
        belief = Belief(learner)
        pool = belief.index.positions(X_pool)
        rows = belief.open_rows(pool, n_instances)
        with threads_for(len(belief.is_open)):
            chosen, scores = self._select(belief, pool[rows], min(n_instances, len(rows)))
        return rows[chosen], scores.astype(np.float64)

    @abstractmethod
    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        """Return `n_instances` distinct indices into the open `nodes`, and their scores."""

    def class_preferences(self, belief: Belief, nodes: np.ndarray) -> np.ndarray:
        """Return a value per node and class. The question is about the highest candidate."""
        return belief.question_probabilities[nodes]


def highest(scores: np.ndarray, n_instances: int, rng: np.random.Generator | None = None) -> Picks:
    """Return the highest scores' indices and values. Ties go by `rng`, or else to the first."""
    order = np.arange(len(scores)) if rng is None else rng.permutation(len(scores))
    chosen = order[np.argsort(-scores[order], kind="stable")[:n_instances]]
    return chosen, scores[chosen]


def round_generator(random_state: Any, belief: Belief) -> np.random.Generator:
    """Return a generator that moves on with the answers, so a seeded strategy needs no state."""
    return make_generator(random_state, int((~belief.is_askable).sum()))
