"""The likelihood of hard labels, soft labels and candidate sets, and its penalised maximum."""

from dataclasses import replace

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.optimize import minimize

from skgraph_al.labels import Targets


class SoftmaxLikelihood:
    """The weighted cross-entropy of soft labels, and −log Σ_k likelihood_k p_k for the rest.

    Arrays have shape (n_classes, n_labelled): reductions over few classes are fast that way.
    """

    def __init__(self, targets: Targets) -> None:
        self._targets, self._is_soft = targets, targets.is_soft
        self._soft = targets.distributions[self._is_soft].T
        self._likelihoods = np.ascontiguousarray(targets.likelihoods.T)
        self.weights = targets.weights
        self.n_classes = len(self._likelihoods)

    def part(self, rows: np.ndarray) -> "SoftmaxLikelihood":
        """Return the likelihood of some of the labelled nodes."""
        columns = {
            name: value[rows] for name, value in vars(self._targets).items() if np.ndim(value)
        }
        return SoftmaxLikelihood(replace(self._targets, **columns))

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


def per_class_product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return rows @ matrix, in the matrix's precision, for a few rows.

    BLAS takes rows four at a time and passes over the matrix again for those left, so with seven
    it takes half as long again as with eight.
    """
    padded = np.zeros((-(-len(rows) // 4) * 4, rows.shape[1]), dtype=matrix.dtype)
    padded[: len(rows)] = rows
    return (padded @ matrix)[: len(rows)]


def maximize(
    likelihood: SoftmaxLikelihood,
    inputs: np.ndarray,
    start: np.ndarray,
    tol: float,
    max_iter: int,
    factor: np.ndarray | None = None,
) -> tuple[np.ndarray, float, int]:
    """Return the likeliest weights under a standard normal prior, their loss and step count.

    `factor` is the upper Cholesky factor of a guess at each class's Hessian. The search then runs
    in the coordinates that make it round, where more labels do not take more steps.
    """
    inverse = None if factor is None else dtrtri(factor)[0]

    def weights_at(point: np.ndarray) -> np.ndarray:
        rows = point.reshape(start.shape)
        return rows if inverse is None else per_class_product(rows, inverse.T)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = weights_at(point)
        scores = per_class_product(weights, inputs.T)
        loss, pulls = likelihood.loss(scores.astype(np.float64, copy=False))
        gradient = per_class_product(pulls, inputs) + weights
        gradient = gradient if inverse is None else per_class_product(gradient, inverse)
        return loss + np.vdot(weights, weights) / 2, gradient.ravel()

    first = start if factor is None else start @ factor.T
    options = {"ftol": tol, "maxiter": max_iter, "maxcor": 5}
    result = minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", options=options)
    return weights_at(result.x), result.fun, result.nit
