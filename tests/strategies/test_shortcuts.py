"""Each shortcut for large graphs, beside the exact result."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from skgraph_al import DiffusionClassifier, GraphActiveLearner
from skgraph_al.datasets import make_graph
from skgraph_al.graph import Influence
from skgraph_al.linear import _components, _posterior
from skgraph_al.strategies import (
    IGP,
    Belief,
    VarianceReduction,
    _coverage_gain,
    _published_gain,
    _starvation,
    propose_class,
    uncertainty,
)
from skgraph_al.strategies._base import highest


@pytest.fixture(scope="module")
def graph():
    return make_graph(3000, 5, n_features=16, mean_degree=6, degree_exponent=2.5, random_state=0)


def fit(graph, n_labels=40, **options):
    # A copy is prepared anew only if its values differ.
    features = graph.features * options.pop("unit", 1)
    model = DiffusionClassifier(graph.adjacency, features, classes=graph.classes, **options)
    return model.fit(graph.nodes[:n_labels], graph.labels[:n_labels])


@pytest.mark.parametrize("n_hops", [None, 2])
@pytest.mark.parametrize("n_nodes", [300, 3000])
def test_the_lazy_coverage_batch_is_the_greedy_one(graph, n_hops, n_nodes):
    belief, nodes = Belief(model := fit(graph)), np.arange(40, n_nodes)
    picks, scores = IGP(n_hops=n_hops)(model, nodes, 50)
    influence = belief.influence if n_hops is None else Influence(belief.influence.graph, n_hops)
    beliefs, settled = belief.question_probabilities(nodes), ~belief.is_open
    worth = uncertainty(beliefs, "answer_entropy") * _coverage_gain._jitter(belief, nodes, 50)
    effort = np.add(*_starvation.answer_counts(belief.targets)) + 1.0
    for pick, score in zip(picks, scores, strict=True):
        uncovered = influence.collect(np.exp(-6 * influence.spread(settled)))[nodes]
        exact = worth * np.sqrt(beliefs @ (effort.mean() / effort)) * uncovered * ~settled[nodes]
        assert_allclose([exact[pick], exact.max()], score, rtol=1e-4)
        settled[nodes[pick]] = True
        effort[beliefs[pick].argmax()] += 1


@pytest.mark.parametrize("n_labels", [10, 600])
def test_the_published_shortlist_keeps_the_gain(graph, monkeypatch, n_labels):
    model, strategy = fit(graph, n_labels), IGP("published", n_hops=2)
    _, exact = strategy(model, graph.nodes, 10)
    monkeypatch.setattr(_published_gain, "_EXACT_WORK", 0)
    picks, scores = strategy(model, graph.nodes, 10)
    assert len(set(picks)) == 10
    assert scores[0] == pytest.approx(exact[0], rel=1e-5)
    assert scores.sum() > 0.97 * exact.sum()


def test_starved_classes_are_scaled_from_a_sample(graph, monkeypatch):
    model, nodes = fit(graph, 10), np.arange(3000)
    exact = Belief(model).question_probabilities(nodes)
    monkeypatch.setattr(_starvation, "_MOST_NODES", 1000)
    assert np.abs(Belief(model).question_probabilities(nodes) - exact).mean() < 0.01


def test_the_views_are_fitted_on_a_sample(graph, monkeypatch):
    exact = fit(graph, 100).predict_proba(graph.nodes)
    monkeypatch.setattr(_components, "_MOST_ROWS", 1000)
    sampled = fit(graph, 100, unit=2).predict_proba(graph.nodes)
    assert 1e-4 < np.abs(sampled - exact).mean() < 0.01


def test_the_prior_is_chosen_on_a_sample(graph, monkeypatch):
    exact = fit(graph, 2000).predict_proba(graph.nodes)
    monkeypatch.setattr(_posterior, "_MOST_LABELS_FOR_PRIOR", 500)
    assert 0 < np.abs(fit(graph, 2000).predict_proba(graph.nodes) - exact).mean() < 0.01


def test_skipping_a_prior_that_is_far_behind_changes_nothing(graph, monkeypatch):
    fits, estimate = [], _posterior._Fit.estimate
    monkeypatch.setattr(_posterior._Fit, "estimate", lambda fit: fits.append(1) or estimate(fit))
    quick = fit(graph, 1000).view_variances_
    monkeypatch.setattr(_posterior, "_DECISIVE_LEAD", np.inf)
    assert fit(graph, 1000).view_variances_ == quick
    assert len(fits) == 2 + 3


def test_the_highest_scores_are_those_of_a_full_sort():
    scores = np.random.default_rng(0).integers(9, size=100).astype(float)
    scores[::7], scores[::11] = np.nan, -np.inf
    for count in (1, 13, 95, 100):
        assert_array_equal(highest(scores, count)[0], np.argsort(-scores, kind="stable")[:count])


@pytest.mark.parametrize("strategy", [VarianceReduction(), IGP()])
def test_ask_gives_the_questions_of_modals_two_steps(graph, strategy):
    learner = GraphActiveLearner(fit(graph), strategy, graph.nodes[:40], graph.labels[:40])
    questions, (_, nodes) = learner.ask(n_instances=12), learner.query(graph.nodes, 12)
    assert_array_equal(questions.nodes, nodes.ravel())
    assert_array_equal(questions.classes, propose_class(learner, nodes))


@pytest.mark.parametrize("hook", ["_select", "__call__"])
def test_ask_heeds_a_subclass_of_a_strategy(graph, hook):
    first = {hook: lambda self, _, nodes, n_instances: (np.arange(n_instances), np.ones(3))}
    strategy = type("First", (VarianceReduction,), first)()
    assert GraphActiveLearner(fit(graph), strategy).ask(n_instances=3).nodes.tolist() == [0, 1, 2]


def test_a_model_fitted_on_a_gpu_is_usable_without_one(graph, monkeypatch):
    model = fit(graph)
    other = graph.features[::-1]
    expected = model.predict(graph.nodes, features=other), IGP()(model, graph.nodes, 5)[0]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    model.device = "cuda"
    assert_array_equal(model.predict(graph.nodes, features=other), expected[0])
    assert_array_equal(IGP()(model, graph.nodes, 5)[0], expected[1])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees_with_the_cpu(graph):
    on_cpu, on_gpu = fit(graph), fit(graph, unit=2, device="cuda")
    assert_allclose(on_gpu.label_distributions_, on_cpu.label_distributions_, atol=1e-2)
    assert_allclose(IGP()(on_gpu, graph.nodes, 5)[1], IGP()(on_cpu, graph.nodes, 5)[1], rtol=0.05)
