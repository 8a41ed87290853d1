"""Fit softmax regression, and let the answers set its regularisation and its confidence."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_lapack_funcs
from scipy.optimize import minimize_scalar

from skgraph_al.linear._softmax import SoftmaxLikelihood, maximize

_N_UPDATES = 3
OVER = 1
KAPPA = 1
_ROUGH_TOLERANCE = 1e-3
# The usual variances count as much as this many well-determined weights.
_PRIOR_STRENGTH = 4
# The regularisation that predicts best leaves the scores too flat by about this factor.
USUAL_SHARPNESS = 2.0
_SHARPNESS_SPREAD = 0.3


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
    scaled = inputs * np.sqrt(curvature).astype(inputs.dtype)[:, None]
    precision = scaled.T @ scaled + np.eye(inputs.shape[1], dtype=inputs.dtype)
    factorize, invert = get_lapack_funcs(("potrf", "potri"), (precision,))
    upper = invert(factorize(precision)[0])[0]
    return upper + np.triu(upper, 1).T


def fit_posterior(
    inputs: np.ndarray,
    likelihood: SoftmaxLikelihood,
    groups: np.ndarray,
    usual_variances: np.ndarray,
    *,
    learn_variances: bool,
    tol: float,
    max_iter: int,
) -> Posterior:
    """Fit the weights and, by MacKay's updates of the evidence, each group's prior variance."""
    inputs, variances = inputs.astype(np.float64), usual_variances
    weights = np.zeros((likelihood.n_classes, inputs.shape[1]))
    n_free = max(likelihood.n_classes - 1, 1)  # adding one vector to all classes changes nothing
    for updates_left in range(_N_UPDATES if learn_variances else 0, -1, -1):
        scales = np.sqrt(variances[groups])
        scaled, precision = inputs * scales, _ROUGH_TOLERANCE if updates_left else tol
        standard, n_iter = maximize(likelihood, scaled, weights / scales, precision, max_iter)
        weights, scores = standard * scales, standard @ scaled.T
        curvature = likelihood.curvature(scores)
        covariance = laplace_covariance(scaled, curvature.sum(axis=0) / n_free)
        if updates_left:
            determined = n_free * np.bincount(groups, 1 - np.diag(covariance))
            sizes = np.bincount(groups, (weights**2).sum(axis=0))
            wanted = (sizes + _PRIOR_STRENGTH * usual_variances) / (determined + _PRIOR_STRENGTH)
            variances = variances * (wanted / variances) ** OVER

    duals = -likelihood.loss(scores)[1]
    # One Newton step from the fit gives each label's scores as if it had been left out.
    spreads = ((scaled @ covariance) * scaled).sum(axis=1)
    own_share = spreads * curvature.sum(axis=0) / n_free
    left_out = scores - KAPPA * duals * spreads / np.maximum(1 - own_share, 1e-6)
    covariance *= np.outer(scales, scales)
    sharpness = _best_sharpness(likelihood, left_out)
    return Posterior(weights.T, covariance, variances, sharpness, duals.T, n_iter)


def _best_sharpness(likelihood: SoftmaxLikelihood, left_out: np.ndarray) -> float:
    def loss(log_ratio: float) -> float:
        scores = USUAL_SHARPNESS * np.exp(log_ratio) * left_out
        return likelihood.loss(scores)[0] + (log_ratio / _SHARPNESS_SPREAD) ** 2 / 2

    best = minimize_scalar(loss, bounds=(-3, 2), method="bounded", options={"xatol": 1e-3})
    return float(USUAL_SHARPNESS * np.exp(best.x))
