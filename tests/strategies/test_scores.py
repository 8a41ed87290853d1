import modAL.disagreement
import numpy as np
import pytest
from modAL.models import Committee
from numpy.testing import assert_allclose, assert_array_equal

from skgraph_al.strategies import (
    Degree,
    QueryByCommittee,
    Random,
    qbc_sampling,
    uncertainty,
    uncertainty_sampling,
)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("least_confident", [0.5, 0]),
        ("margin", [0.75, 0]),
        ("entropy", [1.5, 0]),
        ("answer_entropy", [1, 0]),
    ],
)
def test_uncertainty_measures(measure, expected):
    assert_allclose(uncertainty(np.array([[0.25, 0.5, 0.25], [0, 0, 1]]), measure), expected)


def test_uncertainty_picks_nodes_that_the_model_doubts(stock_learner, toy):
    learner = stock_learner(uncertainty_sampling)
    _, picked = learner.query(toy.nodes, n_instances=5, measure="margin")
    confidence = learner.predict_proba(toy.nodes).max(axis=1)
    assert confidence[picked].max() < np.quantile(confidence, 0.25)


@pytest.mark.parametrize(
    ("measure", "reference"),
    [
        ("vote_entropy", modAL.disagreement.vote_entropy),
        ("consensus_entropy", modAL.disagreement.consensus_entropy),
        ("kl", modAL.disagreement.KL_max_disagreement),
    ],
)
def test_disagreement_is_modals_in_bits(stock_learner, toy, measure, reference):
    members = [stock_learner(Degree(), random_state=seed, max_iter=3) for seed in range(3)]
    committee = Committee(members, qbc_sampling)
    positions, scores = qbc_sampling(committee, toy.nodes, 120, measure=measure)
    assert_allclose(scores * np.log(2), reference(committee, toy.nodes[positions]), atol=1e-6)
    assert scores[0] == scores.max() > 0


def test_own_members_disagree_and_leave_the_learner_alone(stock_learner, toy):
    learner = stock_learner(QueryByCommittee("kl", random_state=0))
    before = learner.estimator.label_distributions_
    assert learner.query(toy.nodes, return_metrics=True)[2][0] > 0.01
    assert learner.estimator.label_distributions_ is before


def test_degree(gcn, toy):
    assert_array_equal(Degree()(gcn, toy.nodes, 3)[1], np.sort(toy.adjacency.sum(axis=1))[:-4:-1])


def test_seeded_random_moves_on_after_an_answer(gcn, toy):
    first, _ = Random(0)(gcn, toy.nodes, 5)
    gcn.fit(first, [[0, 1, 1]] * 5)
    assert set(Random(0)(gcn, toy.nodes, 5)[0]) != set(first)
