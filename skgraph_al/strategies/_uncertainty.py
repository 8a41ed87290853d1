"""Ask where the model is least sure."""

from typing import Any

import numpy as np

from skgraph_al._parameters import check_choice
from skgraph_al.strategies._base import Picks, Strategy, highest
from skgraph_al.strategies._belief import Belief

_TINY = 1e-37


def entropy(probabilities: np.ndarray) -> np.ndarray:
    """Return the entropy in bits along the last axis."""
    # Several times faster than scipy.special.entr, which is not vectorised.
    logs = np.log2(np.maximum(probabilities, _TINY))
    return 0 - np.einsum("...k,...k->...", probabilities, logs)


def uncertainty(probabilities: np.ndarray, measure: str = "least_confident") -> np.ndarray:
    """Return how unsure each row is; higher is less sure. See `Uncertainty` for the measures.

    Examples
    --------
    >>> uncertainty(np.array([[0.5, 0.3, 0.2]]), "answer_entropy")
    array([1.])
    """
    check_choice("measure", measure, ("least_confident", "margin", "entropy", "answer_entropy"))
    if measure == "entropy":
        return entropy(probabilities)
    if measure == "margin":
        second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
        return 1 - (first - second)
    yes = np.minimum(probabilities.max(axis=1), 1)
    return 1 - yes if measure == "least_confident" else entropy(np.column_stack([yes, 1 - yes]))


class Uncertainty(Strategy):
    """Ask about the nodes whose class is least sure, given their answers so far.

    Parameters
    ----------
    measure : str, default="least_confident"
        "least_confident" is 1 − the highest probability, and "margin" 1 − its lead over the next.
        "entropy" is that of the class and "answer_entropy" that of the yes/no answer, in bits.
    """

    def __init__(self, measure: str = "least_confident") -> None:
        self.measure = measure

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        return highest(uncertainty(belief.question_probabilities(nodes), self.measure), n_instances)


def uncertainty_sampling(learner: Any, X_pool: Any, n_instances: int = 1, **options: Any) -> Picks:
    """`Uncertainty` as a plain modAL query strategy; `options` are its parameters."""
    return Uncertainty(**options)(learner, X_pool, n_instances)
