"""Fit softmax regression, and let the answers set its regularisation and its confidence."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs
from scipy.optimize import minimize_scalar

from skgraph_al.linear._softmax import SoftmaxLikelihood, maximize, per_class_product

_ROUGH_TOLERANCE = 1e-3
# Products in float32 resolve the loss to this share.
_SINGLE_PRECISION = 1e-7
# This many labels tell the priors apart as surely as more would.
_MOST_LABELS_FOR_PRIOR = 4096
# The log odds by which the first prior is favoured before any answer.
_HEAD_START = 3
_DECISIVE_LEAD = 25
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
    The likeliest goes first, and the broadest last.
    """
    weights = np.zeros((likelihood.n_classes, inputs.shape[1]))
    variances = priors[0]
    if len(priors) > 1:
        weights, variances = _choose_prior(inputs, likelihood, groups, priors, max_iter)

    inputs = inputs if tol >= _SINGLE_PRECISION else inputs.astype(np.float64)
    fit = _Fit(inputs, likelihood, variances[groups], max_iter)
    fit.refine(weights, tol)
    covariance, duals = _invert(fit.factor), -likelihood.loss(fit.scores)[1]
    # One Newton step from the fit gives each label's scores as if it had been left out.
    spreads = np.einsum("ij,ij->i", fit.inputs @ covariance, fit.inputs)
    own_pull = duals * spreads / np.maximum(1 - spreads * fit.curvature, 1e-6)
    sharpness = _best_sharpness(likelihood, fit.scores - _LEFT_OUT_SHARE * own_pull)
    covariance *= np.outer(fit.scales, fit.scales)
    return Posterior(fit.weights.T, covariance, variances, sharpness, duals.T, fit.n_iter)


def _choose_prior(
    inputs: np.ndarray,
    likelihood: SoftmaxLikelihood,
    groups: np.ndarray,
    priors: np.ndarray,
    max_iter: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return rough weights, and the variances that the labels favour."""
    some = inputs, likelihood
    if is_sampled := len(inputs) > _MOST_LABELS_FOR_PRIOR:
        rows = np.random.default_rng(0).choice(len(inputs), _MOST_LABELS_FOR_PRIOR, replace=False)
        some = inputs[rows], likelihood.part(rows)
    fits = [_Fit(*some, prior[groups], max_iter) for prior in priors]
    evidence = np.full(len(fits), -np.inf)
    # No prior can foresee a class's first example, so those must not decide between them.
    evidence[0] = fits[0].estimate() + _HEAD_START + likelihood.n_classes / 2
    evidence[-1] = fits[-1].estimate()
    # The last prior is the broadest. If it is far behind, the first has missed nothing.
    if evidence[0] - evidence[-1] < _DECISIVE_LEAD:
        evidence[1:-1] = [fit.estimate() for fit in fits[1:-1]]
    fit, prior = fits[best := int(np.argmax(evidence))], priors[best]
    if is_sampled:
        fit = _Fit(inputs, likelihood, prior[groups], max_iter)
        fit.refine(fits[best].weights, _ROUGH_TOLERANCE)
    # An update goes about half of the way to where repeated ones would settle.
    return fit.weights, fit.better_variances(groups, prior) ** 2 / prior


class _Fit:
    """The likeliest weights, of shape (n_classes, n_columns), under one prior."""

    def __init__(
        self,
        inputs: np.ndarray,
        likelihood: SoftmaxLikelihood,
        variances: np.ndarray,
        max_iter: int,
    ) -> None:
        self.scales = np.sqrt(variances)
        self.inputs = inputs * self.scales.astype(inputs.dtype)
        self._likelihood, self._max_iter = likelihood, max_iter
        # Adding one vector to all classes changes nothing.
        self._n_free = max(likelihood.n_classes - 1, 1)

    def estimate(self) -> float:
        """Fit roughly, from nothing, and return the log evidence."""
        start = np.zeros((self._likelihood.n_classes, len(self.scales)))
        loss = self._search(start, _ROUGH_TOLERANCE, None)
        return float(-loss - self._n_free * np.log(np.diag(self.factor)).sum(dtype=float))

    def refine(self, weights: np.ndarray, tol: float) -> None:
        """Fit to within `tol`, from `weights`."""
        self._settle(weights / self.scales)
        self._search(weights / self.scales, tol, self.factor)

    def _search(self, start: np.ndarray, tol: float, factor: np.ndarray | None) -> float:
        standard, loss, self.n_iter = maximize(
            self._likelihood, self.inputs, start, tol, self._max_iter, factor
        )
        self._settle(standard)
        return loss

    def _settle(self, standard: np.ndarray) -> None:
        self.weights, self.scores = standard * self.scales, self._scores(standard)
        self.curvature = self._likelihood.curvature(self.scores) / self._n_free
        self.factor = _factorize(self.inputs, self.curvature)

    def _scores(self, standard: np.ndarray) -> np.ndarray:
        return per_class_product(standard, self.inputs.T).astype(np.float64, copy=False)

    def better_variances(self, groups: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """Return each group's mean square over the weights that the labels determine."""
        determined = self._n_free * np.bincount(groups, 1 - np.diag(_invert(self.factor)))
        squares = np.bincount(groups, (self.weights**2).sum(axis=0))
        return (squares + _PRIOR_STRENGTH * prior) / (determined + _PRIOR_STRENGTH)


def _factorize(inputs: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Return the upper Cholesky factor of the precision."""
    if len(inputs) == 0:
        return np.eye(inputs.shape[1], dtype=inputs.dtype)
    scaled = inputs * np.sqrt(curvature).astype(inputs.dtype)[:, None]
    # One triangle is all that LAPACK reads, and in this layout nothing is copied.
    precision = get_blas_funcs("syrk", (scaled,))(1.0, scaled.T)
    np.fill_diagonal(precision, precision.diagonal() + 1)
    return get_lapack_funcs("potrf", (precision,))(precision, overwrite_a=True)[0]


def _invert(factor: np.ndarray) -> np.ndarray:
    upper = get_lapack_funcs("potri", (factor,))(factor)[0]
    inverse = upper + upper.T
    np.fill_diagonal(inverse, upper.diagonal())
    return inverse


def _best_sharpness(likelihood: SoftmaxLikelihood, left_out: np.ndarray) -> float:
    def loss(log_ratio: float) -> float:
        scores = USUAL_SHARPNESS * np.exp(log_ratio) * left_out
        return likelihood.loss(scores)[0] + (log_ratio / _SHARPNESS_SPREAD) ** 2 / 2

    best = minimize_scalar(loss, bounds=(-3, 2), method="bounded", options={"xatol": 1e-3})
    return float(USUAL_SHARPNESS * np.exp(best.x))
