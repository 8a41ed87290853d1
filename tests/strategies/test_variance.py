import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from skgraph_al import DiffusionClassifier
from skgraph_al.strategies import Belief, VarianceReduction
from skgraph_al.strategies._design import Design, QuestionGains


@pytest.fixture
def belief(toy, known):
    unsure = DiffusionClassifier(toy.adjacency, toy.features, view_variances={"diffused": 0.2})
    return Belief(unsure.fit(known, toy.labels[known]))


def test_the_gain_is_the_fall_in_variance_of_a_full_bayesian_update(belief):
    design, nodes = Design(belief, np.random.default_rng(0)), np.flatnonzero(belief.is_open)[:5]
    gains = QuestionGains(design, nodes, belief.is_askable[nodes]).gains
    covariance = sp.block_diag(design.covariances).toarray().astype(float)
    importance = sp.block_diag(design.importances).toarray()
    for (column, row), gain in np.ndenumerate(gains):
        q = design.beliefs(nodes)[:, row].astype(float)
        contrast = np.where(np.arange(3) == column, 1, -q / max(1 - q[column], 1e-3))
        direction = np.kron(contrast, design.inputs(nodes)[row])
        added = q[column] * (1 - q[column]) * np.outer(direction, direction)
        fall = np.trace(
            importance @ (covariance - np.linalg.inv(np.linalg.inv(covariance) + added))
        )
        need = design.needs[column]
        assert gain == pytest.approx(fall * need, rel=1e-2, abs=1e-3 * float(gains.max()))


def test_updated_gains_equal_fresh_ones(belief):
    design, nodes = Design(belief, np.random.default_rng(0)), np.flatnonzero(belief.is_open)
    questions = QuestionGains(design, nodes, belief.is_askable[nodes])
    for row in range(4):
        questions.assume_asked(row, row % 3)
    fresh = QuestionGains(design, nodes[4:], belief.is_askable[nodes[4:]])
    assert_allclose(questions.gains[:, 4:], fresh.gains, rtol=1e-3)


def test_the_proposed_classes_are_those_that_were_scored(belief, toy):
    strategy = VarianceReduction()
    picks, scores = strategy(belief.estimators[0], toy.nodes, 10)
    assert_allclose(strategy.class_preferences(belief, picks).max(axis=1), scores, rtol=1e-3)


def test_a_first_batch_spreads_over_clusters_and_classes():
    cliques = sp.block_diag([np.ones((10, 10))] * 4)
    features = np.repeat(np.eye(4), 10, axis=0)
    model = DiffusionClassifier(cliques, features, classes=[0, 1, 2, 3])
    picks, _ = VarianceReduction()(model, np.arange(40), 4)
    assert_array_equal(np.sort(picks // 10), [0, 1, 2, 3])
    preferences = VarianceReduction().class_preferences(Belief(model), picks)
    assert len(set(preferences.argmax(axis=1))) == 4


def test_a_large_pool_is_sampled_by_the_seed(belief, toy):
    def picks(seed):
        return VarianceReduction(10, seed)(belief.estimators[0], toy.nodes, 3)[0].tolist()

    assert picks(None) == picks(None)
    assert picks(1) == picks(1) != picks(2)
