"""What each yes/no question would teach a linear model with a Laplace posterior."""

from typing import Any

import numpy as np

from skgraph_al._memory import row_blocks
from skgraph_al.linear import USUAL_SHARPNESS, laplace_covariance, node_views, per_class_product
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._starvation import ENOUGH_EXAMPLES, answer_counts, starvation_scales

_N_COLUMNS = 64
_N_TARGETS = 3000
# Questions are chosen on scores this much sharper than the fit, whatever calibration asks for.
_SHARPNESS = 2.5
# Questions that every class counts as having had.
_BASE_EFFORT = 3


class Design:
    """The state of knowledge that a batch of questions is chosen against.

    Attributes
    ----------
    covariances : ndarray of shape (n_classes, n_columns, n_columns)
        Σ, the covariance of each class's weights.
    importances : ndarray of shape (n_classes, n_columns, n_columns)
        G, such that trace(G Σ) is the variance of the scores that may still change a prediction.
    effort : ndarray of shape (n_classes,)
        The questions about each class.
    """

    def __init__(self, belief: Belief, rng: np.random.Generator) -> None:
        model = belief.estimators[0]
        views = node_views(belief.influence.graph, model.node_features(), belief.influence.device)
        posterior = getattr(model, "posterior_", None)
        variances = (views.priors[0] if posterior is None else posterior.variances)[views.groups]
        sharpness = USUAL_SHARPNESS if posterior is None else posterior.sharpness
        self._matrix, self._probabilities = views.matrix, belief.probabilities
        self._columns = np.sort(np.argsort(-variances * views.mean_squares)[:_N_COLUMNS])
        self._scales = np.sqrt(variances[self._columns], dtype=np.float32)
        self._exponent = _SHARPNESS / sharpness
        ties = 0.1 * rng.random(len(belief.classes))
        confirmed, refused = answer_counts(belief.targets)
        self.effort = (confirmed + refused + _BASE_EFFORT + ties).astype(np.float32)
        self._fairness = 1 / (1 + int(confirmed.min()))

        n_nodes = len(views.matrix)
        targets = rng.choice(n_nodes, min(_N_TARGETS, n_nodes), replace=False)
        plain = _power(self._probabilities[targets], self._exponent)
        scales = starvation_scales(plain.T, belief.targets, ENOUGH_EXAMPLES)
        # Scaled past even odds, a rare class's own nodes would look settled and go unasked.
        best = np.quantile(plain * belief.is_open[targets], 0.995, axis=1)
        self._class_scales = np.clip((1 - best) / np.maximum(best, 1e-7), 1, scales)[:, None]
        beliefs, inputs = self.beliefs(targets), self.inputs(targets)
        # A score matters where it is level with its strongest rival's, however low both are.
        second, first = np.partition(beliefs, -2, axis=0)[-2:]
        rivals = np.where(beliefs == first, second, first)
        doubts = beliefs * rivals / (beliefs + rivals) ** 2
        self.importances = np.stack([_mean_outer(inputs * each[:, None]) for each in doubts])

        answered = belief.targets.nodes
        before = _power(belief.model_probabilities(answered), 1 / sharpness)
        after = _power(self._probabilities[answered], 1 / sharpness)
        curvatures = np.maximum(before * (1 - before) - after * (1 - after), 0)
        inputs = self.inputs(answered)
        self.covariances = np.stack([laplace_covariance(inputs, each) for each in curvatures])

    @property
    def needs(self) -> np.ndarray:
        """A factor per class that evens out the questions, until every class has some examples.

        A first "yes" teaches far more than the curvature at the present weights foresees.
        """
        return (self.effort.mean() / self.effort) ** self._fairness

    def inputs(self, nodes: np.ndarray) -> np.ndarray:
        """Return the nodes' most informative columns, scaled so that the prior is standard."""
        return self._matrix[nodes].take(self._columns, axis=1) * self._scales

    def beliefs(self, nodes: np.ndarray) -> np.ndarray:
        """Return the chance of a "yes", of shape (n_classes, n_nodes)."""
        return _power(self._probabilities[nodes], self._exponent, self._class_scales)


class QuestionGains:
    """The gain of every question about some nodes. Arrays have shape (n_classes, n_nodes)."""

    def __init__(self, design: Design, nodes: np.ndarray, is_askable: np.ndarray) -> None:
        self._design, self._is_closed = design, ~is_askable.T.copy()
        self._inputs, beliefs = design.inputs(nodes), design.beliefs(nodes)
        # A question weighs its class's score against the others', each by its share of the rest.
        self._squares, self._rest = beliefs**2, np.maximum(1 - beliefs, 1e-3) ** -2
        self._information = beliefs * (1 - beliefs)
        self._both = np.empty((2, *beliefs.shape), dtype=np.float32)
        self._variances, self._reaches = self._both
        for part in row_blocks(len(beliefs), self._inputs.size):
            moves = self._inputs @ design.covariances[part]
            self._variances[part] = np.einsum("kij,ij->ki", moves, self._inputs)
            self._reaches[part] = np.einsum("kij,kij->ki", moves @ design.importances[part], moves)

    @property
    def gains(self) -> np.ndarray:
        """The fall in Σ_k trace(G_k Σ_k) per answer, times its class's need; -1 if not askable."""
        own = np.maximum(self._both, 0)
        weighted = self._squares * own
        totals = np.maximum(weighted.sum(axis=1, keepdims=True) - weighted, 0)
        totals *= self._rest
        totals += own
        totals *= self._information
        variances, reaches = totals
        reaches *= self._design.needs[:, None]
        reaches /= 1 + variances
        reaches[self._is_closed] = -1
        return reaches

    def assume_asked(self, row: int, column: int) -> None:
        """Update the design and the gains for a question, whose answer is not needed for that."""
        design = self._design
        shares = self._squares[:, row] * self._rest[column, row]
        shares[column] = 1
        shares *= self._information[column, row]
        shares /= 1 + shares @ self._variances[:, row]
        # Each class's covariance loses the outer product of its row of `moves`.
        moves = design.covariances @ self._inputs[row] * np.sqrt(shares)[:, None]
        pulls = (design.importances @ moves[:, :, None])[:, :, 0]
        returns = (design.covariances @ pulls[:, :, None])[:, :, 0]
        # One product, since reading the inputs takes longer than multiplying them.
        both = per_class_product(np.concatenate([moves, returns]), self._inputs.T)
        overlaps, crossed = both[: len(moves)], both[len(moves) :]
        self._reaches += overlaps * (overlaps * (moves * pulls).sum(axis=1)[:, None] - 2 * crossed)
        self._variances -= overlaps**2
        design.covariances -= np.einsum("ki,kj->kij", moves, moves)
        design.effort[column] += 1
        self._is_closed[:, row] = True


def _mean_outer(rows: np.ndarray) -> np.ndarray:
    return rows.T @ rows / len(rows)


def _power(probabilities: np.ndarray, exponent: float, scales: Any = 1.0) -> np.ndarray:
    """Return the rows to the power `exponent`, times `scales`, as normalised columns."""
    columns = np.ascontiguousarray(probabilities.T, dtype=np.float32)
    # The floor keeps products clear of denormal numbers, which are slow. Zeros stay zero.
    columns = np.maximum(columns ** np.float32(exponent), 1e-7) * (columns > 0)
    columns *= scales
    return columns / columns.sum(axis=0)
