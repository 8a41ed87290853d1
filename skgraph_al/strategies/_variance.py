"""Ask the questions that most reduce the posterior variance where the model is unsure."""

from typing import Any

import numpy as np

from skgraph_al._parameters import check_count
from skgraph_al.linear import laplace_covariance, node_views
from skgraph_al.linear._posterior import USUAL_SHARPNESS
from skgraph_al.strategies._base import Picks, Strategy, round_generator
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._starvation import starvation_scales

_N_COLUMNS = 64
_N_TARGETS = 3000
# Confirmed nodes at which a class's claim on the questions has halved.
_ENOUGH_EXAMPLES = 3
GP = 2
SH = 2.5
SHP = 0
HT = 0


class VarianceReduction(Strategy):
    """DOC"""

    def __init__(self, max_candidates: int = 2000, random_state: Any = 0) -> None:
        self.max_candidates = max_candidates
        self.random_state = random_state

    def class_preferences(self, belief: Belief, nodes: np.ndarray) -> np.ndarray:
        """Return the gain of asking each node about each class."""
        return _Questions(self._design(belief), belief, nodes).all_gains()

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        check_count("max_candidates", self.max_candidates)
        size = min(max(self.max_candidates, 2 * n_instances), len(nodes))
        window = round_generator(self.random_state, belief).choice(len(nodes), size, replace=False)
        questions = _Questions(self._design(belief), belief, nodes[window])
        chosen, scores = questions.pick_greedily(n_instances)
        return window[chosen], scores

    def _design(self, belief: Belief) -> "_Design":
        return _Design(belief)


class _Design:
    """Per class, the covariance Σ of its weights and the matrix G that says which errors matter."""

    def __init__(self, belief: Belief) -> None:
        model = belief.estimators[0]
        self._views = views = node_views(belief.influence.graph, model.node_features())
        posterior = getattr(model, "posterior_", None)
        variances = (views.variances if posterior is None else posterior.variances)[views.groups]
        self._columns = np.sort(np.argsort(-variances * views.mean_squares)[:_N_COLUMNS])
        self._scales = np.sqrt(variances[self._columns], dtype=np.float32)
        sharpness = USUAL_SHARPNESS if posterior is None else posterior.sharpness
        self._power = SH * sharpness**SHP / sharpness
        self._belief, self._class_scales = belief, 1.0

        n_nodes, answered = len(views.matrix), belief.targets.nodes
        targets = np.random.default_rng(0).choice(n_nodes, min(_N_TARGETS, n_nodes), replace=False)
        self._class_scales = starvation_scales(
            self.beliefs(targets), belief.targets, _ENOUGH_EXAMPLES
        )
        beliefs, inputs = self.beliefs(targets), self.inputs(targets)
        doubts = (beliefs * (1 - beliefs)) ** (GP / 2)
        self.importances = np.stack([_gram(inputs * each[:, None]) for each in doubts.T])

        before = _power(belief.model_probabilities(answered), self._power if HT else 1 / sharpness)
        after = _power(belief.probabilities[answered], self._power if HT else 1 / sharpness)
        curvatures = np.maximum(before * (1 - before) - after * (1 - after), 0)
        inputs = self.inputs(answered)
        self.covariances = np.stack([laplace_covariance(inputs, each) for each in curvatures.T])

    def inputs(self, nodes: np.ndarray) -> np.ndarray:
        return self._views.matrix[nodes][:, self._columns] * self._scales

    def beliefs(self, nodes: np.ndarray) -> np.ndarray:
        return _power(self._belief.probabilities[nodes], self._power, self._class_scales)


class _Questions:
    """The gains of questions about some nodes. Arrays have shape (n_classes, n_nodes)."""

    def __init__(self, design: _Design, belief: Belief, nodes: np.ndarray) -> None:
        self._design, self._inputs = design, design.inputs(nodes)
        self._beliefs = design.beliefs(nodes).T.copy()
        self._is_askable = belief.is_askable[nodes].T
        self._variances, self._reaches = np.empty((2, *self._beliefs.shape), dtype=np.float32)
        for k, covariance in enumerate(design.covariances):
            moves = self._inputs @ covariance
            self._variances[k] = np.einsum("ij,ij->i", moves, self._inputs)
            self._reaches[k] = np.einsum("ij,ij->i", moves @ design.importances[k], moves)

    def all_gains(self) -> np.ndarray:
        squares, rest = self._beliefs**2, np.maximum(1 - self._beliefs, 1e-3) ** 2

        def along_question(values: np.ndarray) -> np.ndarray:
            weighted = squares * values
            return values + np.maximum(weighted.sum(axis=0) - weighted, 0) / rest

        information = self._beliefs * (1 - self._beliefs)
        gains = along_question(self._reaches) / (1 + information * along_question(self._variances))
        return np.where(self._is_askable, information * gains, -1).T

    def pick_greedily(self, n_picks: int) -> Picks:
        asked, rows = self.all_gains().argmax(axis=1), np.arange(len(self._inputs))
        yes = self._beliefs[asked, rows]
        directions = (self._beliefs / np.maximum(1 - yes, 1e-3)) ** 2
        directions[asked, rows] = 1
        directions *= yes * (1 - yes)
        covariances, importances = self._design.covariances.copy(), self._design.importances
        chosen: list[int] = []
        scores = []
        for _ in range(n_picks):
            damping = 1 + (directions * self._variances).sum(axis=0)
            gains = (directions * self._reaches).sum(axis=0) / damping
            gains[chosen] = -np.inf
            chosen.append(pick := int(gains.argmax()))
            scores.append(gains[pick])

            # Each class's covariance loses the outer product of its `moves`.
            moves = covariances @ self._inputs[pick]
            moves *= np.sqrt(directions[:, pick] / damping[pick])[:, None]
            pulls = (importances @ moves[:, :, None])[:, :, 0]
            overlaps = moves @ self._inputs.T
            crossed = (covariances @ pulls[:, :, None])[:, :, 0] @ self._inputs.T
            self._reaches += overlaps * (
                overlaps * (moves * pulls).sum(axis=1)[:, None] - 2 * crossed
            )
            self._variances -= overlaps**2
            covariances -= moves[:, :, None] * moves[:, None, :]
        return np.array(chosen), np.array(scores)


def _gram(rows: np.ndarray) -> np.ndarray:
    return rows.T @ rows / len(rows)


def _power(probabilities: np.ndarray, exponent: float, scales: Any = 1.0) -> np.ndarray:
    """Return the rows to the power `exponent`, times `scales`, normalised. Zeros stay zero."""
    rows = np.maximum(probabilities, 1e-6).astype(np.float32) ** np.float32(exponent)
    rows *= (probabilities > 0) * scales
    return rows / rows.sum(axis=1, keepdims=True)
