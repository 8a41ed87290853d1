"""modAL's calling convention, written once for every strategy."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from skgraph_al._display import ShortRepr
from skgraph_al._parameters import make_generator
from skgraph_al._threads import threads_for
from skgraph_al.strategies._belief import Belief

Picks = tuple[np.ndarray, np.ndarray]
QuestionPicks = tuple[np.ndarray, np.ndarray, np.ndarray]


class Strategy(ShortRepr, BaseEstimator, ABC):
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
        return belief.question_probabilities(nodes)

    def questions(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> QuestionPicks:
        """Return what `_select` does, and the column of the class to ask about for each pick."""
        chosen, scores = self._select(belief, nodes, n_instances)
        picks = nodes[chosen]
        return chosen, scores, best_askable(belief, picks, self.class_preferences(belief, picks))


def best_askable(belief: Belief, nodes: np.ndarray, preferences: np.ndarray) -> np.ndarray:
    """Return, for each node, the column of the most preferred class that may still be asked."""
    return np.where(belief.is_askable[nodes], preferences, -np.inf).argmax(axis=1)


def highest(scores: np.ndarray, n_instances: int, rng: np.random.Generator | None = None) -> Picks:
    """Return the highest scores' indices and values. Ties go by `rng`, or else to the first."""
    order = np.arange(len(scores)) if rng is None else rng.permutation(len(scores))
    if 0 < n_instances < len(scores):
        bar = np.partition(-scores, n_instances - 1)[n_instances - 1]
        order = order[~(-scores[order] > bar)]
    chosen = order[np.argsort(-scores[order], kind="stable")[:n_instances]]
    return chosen, scores[chosen]


def round_generator(random_state: Any, belief: Belief) -> np.random.Generator:
    """Return a generator that moves on with the answers, so a seeded strategy needs no state."""
    return make_generator(random_state, int(np.count_nonzero(~belief.is_askable)))
