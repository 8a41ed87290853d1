import pickle
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax, rel_entr
from scipy.stats import entropy, zscore
from sklearn.base import clone

from skgraph_al import ActiveLearningClassifier
from skgraph_al.datasets import make_graph
from skgraph_al.graph import read_graph
from skgraph_al.strategies import GPA, _frontier
from skgraph_al.strategies._gpa import _default_policy
from skgraph_al.strategies._gpa_policy import node_states
from skgraph_al.strategies._gpa_training import Source, policy_gradients


@pytest.fixture(scope="module")
def source():
    return make_graph(40, 2, random_state=1)


@pytest.fixture(scope="module")
def fitted(source):
    return GPA(n_updates=2, random_state=0).fit(source)


def dense_scores(policy, graph, states):
    operator = graph.normalized.toarray().astype(float)
    hidden = np.maximum(operator @ states @ policy[0] + policy[1], 0)
    return (np.maximum(operator @ hidden @ policy[2] + policy[3], 0) @ policy[4])[:, 0]


def test_states():
    rng = np.random.default_rng(0)
    links = np.triu(rng.random((40, 40)) < 0.5, 1)
    links[0] = False
    links, p, is_settled = links | links.T, rng.dirichlet([2] * 3, 40), rng.random(40) < 0.3
    degrees, pairs = links.sum(axis=1), rel_entr(p[:, None], p).sum(axis=2)
    means = [(each * links).sum(axis=1) / np.maximum(degrees, 1) for each in (pairs, pairs.T)]
    expected = [entropy(p, base=3, axis=1), np.minimum(degrees / 20, 1)]
    expected += [*(each / each.max() for each in means), is_settled]
    states = node_states(read_graph(links), p[:, None], is_settled[:, None])
    assert_allclose(states[:, 0].T, expected, atol=1e-5)


@pytest.mark.parametrize("directed", [False, True])
def test_picks_follow_the_policy(fitted, gcn, toy, known, directed, monkeypatch):
    monkeypatch.setattr(_frontier, "_FEW_ENTRIES", 0)
    gcn.set_params(adjacency=sp.triu(toy.adjacency), directed=directed).fit(
        known, toy.labels[known]
    )
    graph, is_settled = gcn.influence().graph, np.isin(np.arange(120), known)
    for pick, score in zip(*fitted(gcn, toy.nodes, 4), strict=True):
        states = node_states(graph, gcn.label_distributions_[:, None], is_settled[:, None])
        expected = dense_scores(fitted.policy_, graph, states[:, 0])
        assert_allclose([expected[pick], expected[~is_settled].max()], score, atol=1e-5)
        is_settled[pick] = True


def test_gradients_match_finite_differences(fitted, source):
    rng, practice = np.random.default_rng(0), Source(source)
    episodes = practice.play(fitted.policy_, 3, rng)
    episodes.accuracies[:] = 0.5, 0.9, 0.6

    def loss(policy):
        total = 0.0
        for states, on_offer, picks in episodes.steps:
            for run, advantage in enumerate(zscore(episodes.accuracies)):
                scores = dense_scores(policy, practice.graph, states[:, run])
                logs = log_softmax(np.where(on_offer[:, run], scores, -np.inf))
                total -= advantage * logs[picks[run]]
        return total

    parameters = [torch.tensor(each, requires_grad=True) for each in fitted.policy_]
    gradients = policy_gradients(parameters, practice, episodes)
    steps = [1e-7 * rng.normal(size=each.shape) for each in parameters]
    moved = [each + step for each, step in zip(fitted.policy_, steps, strict=True)]
    expected = sum((each.numpy() * step).sum() for each, step in zip(gradients, steps, strict=True))
    assert loss(moved) - loss(fitted.policy_) == pytest.approx(expected, rel=0.01)


def test_the_default_policy_beats_chance_on_an_unseen_graph():
    unseen = Source(make_graph(300, 4, mean_degree=4, degree_exponent=2.5, random_state=10))
    learnt, uniform = (
        unseen.play(policy, 40, np.random.default_rng(0)).accuracies.mean()
        for policy in (_default_policy(), [0 * each for each in _default_policy()])
    )
    assert learnt > uniform + 0.02


def test_a_fitted_policy_survives_clone_and_pickle(fitted, gcn, toy):
    run = ActiveLearningClassifier(gcn, fitted, budget=4, n_rounds=1, random_state=0)
    used = clone(run).fit(toy.nodes, toy.labels).learner_.query_strategy
    scores = fitted(gcn, toy.nodes, 3)[1]
    for twin in (used, pickle.loads(pickle.dumps(fitted))):
        assert_array_equal(twin(gcn, toy.nodes, 3)[1], scores)
    assert not np.allclose(GPA()(gcn, toy.nodes, 3)[1], scores)


def test_fit_is_repeatable_with_gradients_switched_off(fitted, source):
    with torch.inference_mode():
        again = GPA(n_updates=2, random_state=0).fit([source])
    assert_array_equal(again.policy_[0], fitted.policy_[0])


def test_a_source_may_lack_features_and_some_labels(source):
    labels = np.where(np.arange(40) < 12, source.labels, -1)
    practice = Source(replace(source, features="structure", labels=labels))
    episodes = practice.play(_default_policy(), 5, np.random.default_rng(0))
    picks = np.array([step[2] for step in episodes.steps])
    assert picks.max() < 12
    assert all(len(set(run)) == 6 for run in picks.T)


def test_bad_fits(source):
    for graphs in ([], source.adjacency, [source.labels], None):
        with pytest.raises(ValueError, match="GraphDataset"):
            GPA().fit(graphs)
    with pytest.raises(ValueError, match="two classes"):
        GPA().fit(replace(source, labels=np.zeros(40, dtype=int)))
    with pytest.raises(ValueError, match="n_episodes"):
        GPA(n_episodes=1).fit(source)
