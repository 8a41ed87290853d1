"""Experts who start from nothing, know only some classes, do not know, or err."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from skgraph_al import ActiveLearningClassifier, DiffusionClassifier, GraphActiveLearner
from skgraph_al.active import ExactOracle, YesNoOracle, area_under_curve
from skgraph_al.datasets import make_graph
from skgraph_al.strategies import IGP, ExhaustedPoolError, Random, VarianceReduction


@pytest.fixture
def diffusion(toy):
    return DiffusionClassifier(toy.adjacency, toy.features, classes=toy.classes)


@pytest.fixture(params=["diffusion", "gcn"])
def model(request):
    return request.getfixturevalue(request.param)


def test_each_model_gets_its_best_strategy(diffusion, gcn):
    assert isinstance(GraphActiveLearner(diffusion).query_strategy, VarianceReduction)
    assert isinstance(GraphActiveLearner(gcn).query_strategy, IGP)


def test_a_rare_class_is_found_from_no_labels():
    data = make_graph(
        1000, 4, feature_signal=0.3, class_proportions=[0.6, 0.25, 0.12, 0.03], random_state=0
    )
    model = DiffusionClassifier(data.adjacency, data.features)
    run = ActiveLearningClassifier(model, budget=100, n_initial=0, random_state=0)
    rare = data.labels == 3
    assert run.fit(data.nodes, data.labels).score(data.nodes[rare], data.labels[rare]) > 0.8


def test_forty_classes_beat_random_questions():
    data = make_graph(1600, 40, feature_signal=0.5, homophily=0.9, random_state=0)
    model = DiffusionClassifier(data.adjacency, data.features)
    ours, random = (
        ActiveLearningClassifier(model, each, 1200, n_initial=0, n_rounds=12, random_state=0)
        .fit(data.nodes, data.labels)
        .score(data.nodes, data.labels)
        for each in (None, Random())
    )
    assert ours > random


def test_an_expert_is_asked_only_about_known_classes(model, toy, known):
    learner = GraphActiveLearner(model, None, known, toy.labels[known])
    pool = np.setdiff1d(toy.nodes, known)[:8]
    nodes, classes, _ = learner.ask(pool, 20, classes=[2])
    assert_array_equal(classes, [2] * 8)
    learner.tell(nodes, classes, toy.labels[nodes] == 2)
    with pytest.raises(ExhaustedPoolError):
        learner.ask(pool, classes={2})
    assert set(learner.ask(pool, 8).classes) <= {0, 1}
    with pytest.raises(ValueError, match="unknown class"):
        learner.ask(pool, classes=[7])


def test_dont_know_teaches_nothing_and_is_not_repeated(model, toy):
    learner, asked = GraphActiveLearner(model), set()
    for _ in range(3):
        nodes, classes, _ = learner.ask([5], 1)
        asked.add(classes[0])
        learner.tell(nodes, classes, [None])
    assert (asked, learner.X_training) == ({0, 1, 2}, None)
    with pytest.raises(ExhaustedPoolError):
        learner.ask([5])
    learner.tell([6, 7, 8], [0, 1, 2], [True, None, False])
    assert_array_equal(learner.estimator.candidates_[6:9].sum(axis=1), [1, 3, 2])
    assert learner.unanswered[-1] == (7, 1)


def test_a_refused_batch_records_no_dont_know(model):
    learner = GraphActiveLearner(model)
    with pytest.raises(ValueError, match="True or False"):
        learner.tell([1, 2], [0, 0], [None, "no"])
    with pytest.raises(ValueError, match="2 nodes, 2 classes and 1 answers"):
        learner.tell([1, 2], [0, 0], [None])
    assert learner.unanswered == []


def test_the_graph_overrules_one_wrong_no(model, toy):
    taught = np.arange(60)
    learner = GraphActiveLearner(model.set_params(error_rate=0.1), None, taught, toy.labels[taught])
    node = 60 + learner.predict_proba(toy.nodes[60:]).max(axis=1).argmax()
    learner.tell(node, toy.labels[node], False)
    assert learner.predict([node]) == toy.labels[node]
    assert learner.ask([node]).classes != toy.labels[node]


def test_fallible_answers_multiply(diffusion):
    learner = GraphActiveLearner(diffusion.set_params(error_rate=0.2))
    learner.tell([3, 3, 3], [0, 0, 1], [False, True, False])
    assert_allclose(learner.estimator.targets_.likelihoods, [[1, 0.25, 1]])


def test_noisy_oracles_err_at_their_rate():
    nodes, labels = np.arange(4000), np.arange(4000) % 4
    options = {"error_rate": 0.1, "random_state": 0}
    answers = YesNoOracle(nodes, labels, **options).answer(nodes, np.zeros(4000))
    assert (answers != (labels == 0)).mean() == pytest.approx(0.1, abs=0.015)
    named = ExactOracle(nodes, labels, **options).label(nodes)
    assert (named != labels).mean() == pytest.approx(0.1, abs=0.015)


def test_a_noisy_run_still_learns(diffusion, toy):
    run = ActiveLearningClassifier(diffusion, budget=100, oracle_error_rate=0.2, random_state=0)
    trusting = clone(run).fit(toy.nodes, toy.labels).score(toy.nodes, toy.labels)
    wary = run.set_params(estimator__error_rate=0.2).fit(toy.nodes, toy.labels)
    assert trusting + 0.05 < wary.score(toy.nodes, toy.labels)


def test_the_area_under_the_curve(diffusion, toy):
    run = ActiveLearningClassifier(diffusion, budget=32, n_rounds=2, random_state=0)
    curve = run.fit(toy.nodes, toy.labels).learning_curve_["accuracy"]
    area = area_under_curve(run, toy.nodes, toy.labels)
    assert area == pytest.approx(np.average(curve, weights=[1, 2, 1]))
    search = GridSearchCV(run, {"strategy": [None, Random()]}, scoring=area_under_curve, cv=2)
    assert 0.6 < search.fit(toy.nodes, toy.labels).best_score_ <= 1


def test_an_error_rate_does_not_drown_labels_among_many_classes():
    graph = make_graph(900, 45, feature_signal=0.1, random_state=0)
    model = DiffusionClassifier(graph.adjacency, graph.features, error_rate=0.1)
    model.fit(graph.nodes[:135], graph.labels[:135])
    assert model.score(graph.nodes[135:], graph.labels[135:]) > 0.7
