import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

from skgraph_al.labels import Targets
from skgraph_al.linear import SoftmaxLikelihood, fit_posterior, laplace_covariance

ROWS = np.array([[1, 0, 0], [0, 0.3, 0.7], [0, 1, 1], [0.2, 0.2, 0.6]])


@given(st.integers(0, 1000), st.sampled_from([0, 0.1]))
def test_gradient_and_curvature_match_finite_differences(seed, error_rate):
    rng = np.random.default_rng(seed)
    likelihood = SoftmaxLikelihood(
        Targets.from_rows(np.arange(4), ROWS, rng.uniform(0.5, 2, 4), error_rate)
    )
    scores = rng.normal(size=12)

    def part(flat, index):
        return np.ravel(likelihood.loss(flat.reshape(3, 4))[index])

    assert_allclose(part(scores, 1), approx_fprime(scores, part, 1e-7, 0), atol=1e-5)
    traces = np.diag(approx_fprime(scores, part, 1e-7, 1)).reshape(3, 4).sum(axis=0)
    assert_allclose(likelihood.curvature(scores.reshape(3, 4)), np.maximum(traces, 0), atol=1e-5)


def test_the_covariance_inverts_the_precision():
    rng = np.random.default_rng(0)
    inputs, curvature = rng.normal(size=(9, 4)), rng.random(9)
    precision = np.eye(4) + inputs.T @ np.diag(curvature) @ inputs
    assert_allclose(laplace_covariance(inputs, curvature) @ precision, np.eye(4), atol=1e-12)


def fit(inputs, labels, priors):
    likelihood = SoftmaxLikelihood(Targets.from_rows(np.arange(len(labels)), np.eye(3)[labels]))
    groups = np.repeat([0, 1], 5)
    return fit_posterior(inputs, likelihood, groups, np.array(priors), tol=1e-12, max_iter=500)


def test_a_fixed_prior_gives_ridge_logistic_regression():
    rng = np.random.default_rng(0)
    inputs, labels = rng.normal(size=(60, 10)), rng.integers(3, size=60)
    expected = LogisticRegression(C=2, fit_intercept=False, tol=1e-10).fit(inputs, labels)
    posterior = fit(inputs, labels, [[2.0, 2.0]])
    assert_allclose(posterior.weights.T, expected.coef_, atol=1e-4)
    assert_allclose(2 * inputs.T @ posterior.duals, posterior.weights, atol=1e-3)


@pytest.mark.parametrize("group", [0, 1])
def test_the_evidence_finds_the_columns_that_matter(group):
    inputs = np.random.default_rng(0).normal(size=(200, 10))
    labels = inputs[:, 5 * group : 5 * group + 3].argmax(axis=1)
    variances = fit(inputs, labels, [[3, 0.1], [0.1, 3]]).variances
    assert variances[group] > 10 * variances[1 - group]


def test_labels_that_nothing_explains_flatten_the_probabilities():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(300, 10))
    noise = fit(inputs, rng.integers(3, size=300), [[1.0, 1.0]])
    assert noise.sharpness < 1 < fit(inputs, inputs[:, :3].argmax(axis=1), [[1.0, 1.0]]).sharpness
