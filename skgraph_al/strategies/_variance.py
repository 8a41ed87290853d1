"""Ask the questions that most reduce the posterior variance where the model is unsure."""

from typing import Any

import numpy as np

from skgraph_al._parameters import check_count
from skgraph_al.strategies._base import Picks, QuestionPicks, Strategy, round_generator
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._design import Design, QuestionGains


class VarianceReduction(Strategy):
    """Choose node and class together, to shrink the variance of the scores that are in doubt.

    Each class's weights on the diffused features have a Laplace covariance Σ_k. A question with
    the chance q of a "yes" adds q(1 − q) to their precision, along the node's own features. Its
    gain is how much that lowers Σ_j doubt_jk · z_jᵀ Σ_k z_j over the graph's nodes j, times a
    factor that favours classes with few questions. Each pick updates Σ, so a batch is diverse.

    It is made for `DiffusionClassifier`, and takes the probabilities of any other classifier too.

    Parameters
    ----------
    max_candidates : int, default=2000
        A larger pool is sampled anew for each batch, down to this or twice the batch's size.
    random_state : int, optional
        Draws that sample and breaks ties. With or without it, the same answers give the same
        questions.

    Examples
    --------
    >>> from skgraph_al import DiffusionClassifier
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = DiffusionClassifier(graph.adjacency, graph.features, classes=graph.classes)
    >>> positions, gains = VarianceReduction()(model, graph.nodes, n_instances=5)
    >>> bool(gains[0] > gains[-1] > 0)
    True
    """

    def __init__(self, max_candidates: int = 2000, random_state: Any = None) -> None:
        self.max_candidates = max_candidates
        self.random_state = random_state

    def class_preferences(self, belief: Belief, nodes: np.ndarray) -> np.ndarray:
        """Return each question's gain, once the best about each earlier node has been asked."""
        design = Design(belief, self._generator(belief))
        preferences = np.empty((len(nodes), len(belief.classes)))
        for row, node in enumerate(nodes[:, None]):
            questions = QuestionGains(design, node, belief.is_askable[node])
            preferences[row] = questions.gains[:, 0]
            questions.assume_asked(0, int(preferences[row].argmax()))
        return preferences

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        return self._choose(belief, nodes, n_instances)[:2]

    def questions(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> QuestionPicks:
        """Return the picks, their gains and the columns of their classes."""
        # A subclass may choose nodes or classes in its own way.
        choose = self._choose if type(self) is VarianceReduction else super().questions
        return choose(belief, nodes, n_instances)

    def _choose(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> QuestionPicks:
        check_count("max_candidates", self.max_candidates)
        size = min(max(self.max_candidates, 2 * n_instances), len(nodes))
        rng = self._generator(belief)
        design = Design(belief, rng)
        window = rng.choice(len(nodes), size, replace=False)
        questions = QuestionGains(design, nodes[window], belief.is_askable[nodes[window]])
        (chosen, columns), scores = np.empty((2, n_instances), np.intp), np.empty(n_instances)
        for turn in range(n_instances):
            gains = questions.gains
            column, row = divmod(int(gains.argmax()), size)
            chosen[turn], columns[turn], scores[turn] = row, column, gains[column, row]
            questions.assume_asked(row, column)
        return window[chosen], scores, columns

    def _generator(self, belief: Belief) -> np.random.Generator:
        # `class_preferences` retraces `_choose`, so both need the same draws, with a seed or not.
        is_seeded = isinstance(self.random_state, int | np.integer)
        return round_generator(self.random_state if is_seeded else 0, belief)
