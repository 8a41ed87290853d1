"""The likelihood of hard labels, soft labels and candidate sets, and its penalised maximum."""

import numpy as np
from scipy.optimize import minimize

from skgraph_al.labels import Targets


class SoftmaxLikelihood:
    """The weighted cross-entropy of soft labels, and −log Σ_k likelihood_k p_k for the rest.

    Arrays have shape (n_classes, n_labelled): reductions over few classes are fast that way.
    """

    def __init__(self, targets: Targets) -> None:
        self._is_soft = targets.is_soft
        self._soft = targets.distributions[self._is_soft].T
        self._likelihoods = np.ascontiguousarray(targets.likelihoods.T)
        self.weights = targets.weights
        self.n_classes = len(self._likelihoods)

    def loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the negative log-likelihood and its gradient."""
        losses, before, after = self._beliefs(scores)
        return float(losses @ self.weights), (before - after) * self.weights

    def curvature(self, scores: np.ndarray) -> np.ndarray:
        """Return the trace of each node's Hessian, or 0 where a surprise makes it negative."""
        _, before, after = self._beliefs(scores)
        purity = np.where(self._is_soft, 1, (after**2).sum(axis=0))
        return np.maximum(purity - (before**2).sum(axis=0), 0) * self.weights

    def _beliefs(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each node's loss, and its class probabilities before and after its labels."""
        shifted = np.maximum(scores - scores.max(axis=0), -500)
        before = np.exp(shifted)
        totals = before.sum(axis=0)
        after = before * self._likelihoods
        allowed = after.sum(axis=0)
        after /= allowed
        fits = np.log(allowed)
        if self._soft.size:
            after[:, self._is_soft] = self._soft
            fits[self._is_soft] = (self._soft * shifted[:, self._is_soft]).sum(axis=0)
        return np.log(totals) - fits, before / totals, after


def maximize(
    likelihood: SoftmaxLikelihood,
    inputs: np.ndarray,
    start: np.ndarray,
    tol: float,
    max_iter: int,
) -> tuple[np.ndarray, float, int]:
    """Return the likeliest weights under a standard normal prior, their loss and step count."""

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(start.shape)
        loss, gradient = likelihood.loss(weights @ inputs.T)
        return loss + flat @ flat / 2, (gradient @ inputs + weights).ravel()

    options = {"ftol": tol, "maxiter": max_iter, "maxcor": 5}
    result = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return result.x.reshape(start.shape), result.fun, result.nit
