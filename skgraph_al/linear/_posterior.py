"""Fit softmax regression, and let the answers set its regularisation and its confidence."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_lapack_funcs
from scipy.optimize import minimize_scalar

from skgraph_al.linear._softmax import SoftmaxLikelihood, maximize

_ROUGH_TOLERANCE = 1e-3
# The log odds by which the first prior is favoured before any answer.
_HEAD_START = 3
# The chosen prior counts as much as this many well-determined weights.
_PRIOR_STRENGTH = 4
# The regularisation that predicts best leaves the scores too flat by about this factor.
USUAL_SHARPNESS = 2.0
_SHARPNESS_SPREAD = 0.6
# Chosen questions are about the nodes that other answers say least about, so leaving one out
# entirely makes the model look worse than it is on the rest of the graph.
_LEFT_OUT_SHARE = 0.75


@dataclass(frozen=True)
class Posterior:
    """A Laplace approximation. Class probabilities are softmax(sharpness · z @ weights).

    Attributes
    ----------
    weights : ndarray of shape (n_columns, n_classes)
    covariance : ndarray of shape (n_columns, n_columns)
        Of each class's weights, with the curvature averaged over the classes.
    variances : ndarray of shape (n_groups,)
        The prior variance of each group of columns.
    sharpness : float
    duals : ndarray of shape (n_labelled, n_classes)
        Each label's pull: weights = prior variance · inputsᵀ @ duals.
    n_iter : int
    """

    weights: np.ndarray
    covariance: np.ndarray
    variances: np.ndarray
    sharpness: float
    duals: np.ndarray
    n_iter: int


def laplace_covariance(inputs: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Return (I + inputsᵀ diag(curvature) inputs)⁻¹, for weights with a standard normal prior."""
    return _invert(_factorize(inputs, curvature))


def fit_posterior(
    inputs: np.ndarray,
    likelihood: SoftmaxLikelihood,
    groups: np.ndarray,
    priors: np.ndarray,
    *,
    tol: float,
    max_iter: int,
) -> Posterior:
    """Fit weights whose prior variance is the same within each of the columns' `groups`.

    Each row of `priors` holds a variance per group. A single row is used as it is. Of several,
    the one with the best evidence is taken, and refined by a doubled step of MacKay's update.
    """
    inputs = inputs.astype(np.float64)
    weights = np.zeros((likelihood.n_classes, inputs.shape[1]))
    variances = priors[0]
    if len(priors) > 1:
        fits = [
            _Fit(inputs, likelihood, p[groups], weights, _ROUGH_TOLERANCE, max_iter) for p in priors
        ]
        # No prior can foresee a class's first example, so those must not decide between them.
        head_start = _HEAD_START + likelihood.n_classes / 2
        best = np.argmax([fit.log_evidence for fit in fits] + head_start * np.eye(len(fits))[0])
        weights, variances = fits[best].weights, fits[best].better_variances(groups, priors[best])
        # An update goes about half of the way to where repeated ones would settle.
        variances = variances**2 / priors[best]

    fit = _Fit(inputs, likelihood, variances[groups], weights, tol, max_iter)
    covariance, duals = _invert(fit.factor), -likelihood.loss(fit.scores)[1]
    # One Newton step from the fit gives each label's scores as if it had been left out.
    spreads = np.einsum("ij,ij->i", fit.inputs @ covariance, fit.inputs)
    own_pull = duals * spreads / np.maximum(1 - spreads * fit.curvature, 1e-6)
    sharpness = _best_sharpness(likelihood, fit.scores - _LEFT_OUT_SHARE * own_pull)
    covariance *= np.outer(fit.scales, fit.scales)
    return Posterior(fit.weights.T, covariance, variances, sharpness, duals.T, fit.n_iter)


class _Fit:
    """The likeliest weights, of shape (n_classes, n_columns), under one prior."""

    def __init__(
        self,
        inputs: np.ndarray,
        likelihood: SoftmaxLikelihood,
        variances: np.ndarray,
        start: np.ndarray,
        tol: float,
        max_iter: int,
    ) -> None:
        self.scales = np.sqrt(variances)
        self.inputs = inputs * self.scales
        standard, loss, self.n_iter = maximize(
            likelihood, self.inputs, start / self.scales, tol, max_iter
        )
        self.weights, self.scores = standard * self.scales, standard @ self.inputs.T
        # Adding one vector to all classes changes nothing.
        self._n_free = max(likelihood.n_classes - 1, 1)
        self.curvature = likelihood.curvature(self.scores) / self._n_free
        self.factor = _factorize(self.inputs, self.curvature)
        self.log_evidence = -loss - self._n_free * np.log(np.diag(self.factor)).sum()

    def better_variances(self, groups: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """Return each group's mean square over the weights that the labels determine."""
        determined = self._n_free * np.bincount(groups, 1 - np.diag(_invert(self.factor)))
        squares = np.bincount(groups, (self.weights**2).sum(axis=0))
        return (squares + _PRIOR_STRENGTH * prior) / (determined + _PRIOR_STRENGTH)


def _factorize(inputs: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Return the upper Cholesky factor of the precision."""
    scaled = inputs * np.sqrt(curvature).astype(inputs.dtype)[:, None]
    precision = scaled.T @ scaled + np.eye(inputs.shape[1], dtype=inputs.dtype)
    return get_lapack_funcs("potrf", (precision,))(precision)[0]


def _invert(factor: np.ndarray) -> np.ndarray:
    upper = get_lapack_funcs("potri", (factor,))(factor)[0]
    return upper + np.triu(upper, 1).T


def _best_sharpness(likelihood: SoftmaxLikelihood, left_out: np.ndarray) -> float:
    def loss(log_ratio: float) -> float:
        scores = USUAL_SHARPNESS * np.exp(log_ratio) * left_out
        return likelihood.loss(scores)[0] + (log_ratio / _SHARPNESS_SPREAD) ** 2 / 2

    best = minimize_scalar(loss, bounds=(-3, 2), method="bounded", options={"xatol": 1e-3})
    return float(USUAL_SHARPNESS * np.exp(best.x))
