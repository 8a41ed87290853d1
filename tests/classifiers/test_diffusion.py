import gc
import weakref

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from skgraph_al import ActiveLearningClassifier, DiffusionClassifier
from skgraph_al.datasets import load_npz, make_graph


@pytest.mark.parametrize(
    ("homophily", "feature_signal", "view"),
    [(0.9, 0.15, "diffused"), (0.25, 0.2, "own"), (0.0, 0.2, "neighbors")],
)
def test_the_answers_choose_the_view(homophily, feature_signal, view):
    data = make_graph(
        800, 4, homophily=homophily, feature_signal=feature_signal, mean_degree=12, random_state=0
    )
    X, y = data.features, data.labels
    model = DiffusionClassifier(data.adjacency, X).fit(data.nodes[:200], y[:200])
    assert model.view_variances_[view] > 1
    plain = LogisticRegression().fit(X[:200], y[:200]).score(X[200:], y[200:])
    assert model.score(data.nodes[200:], y[200:]) > plain - 0.02


@pytest.mark.parametrize("n_classes", [10, 45])
def test_one_label_per_class_and_weak_features(n_classes):
    data = make_graph(900, n_classes, feature_signal=0.1, random_state=0)
    first = np.unique(data.labels, return_index=True)[1]
    model = DiffusionClassifier(data.adjacency, data.features).fit(first, data.labels[first])
    assert max(model.view_variances_, key=model.view_variances_.get) == "diffused"


def test_a_view_left_out_is_not_used(toy, known):
    model = DiffusionClassifier(toy.adjacency, toy.features, view_variances={"own": 2})
    expected = model.fit(known, toy.labels[known]).predict_proba(toy.nodes)
    assert_allclose(
        model.predict_proba(toy.nodes, adjacency=sp.eye_array(120)), expected, atol=1e-5
    )


@pytest.mark.parametrize("directed", [False, True])
def test_contributions_add_up_to_the_prediction(toy, known, directed):
    model = DiffusionClassifier(sp.triu(toy.adjacency), toy.features, directed=directed, tol=None)
    model.fit(known, toy.labels[known])
    for node in (0, 50, 119):
        for parts in model.contributions(node):
            proba = softmax(parts.sum(axis=0) + model.intercept_)
            assert_allclose(proba, model.predict_proba([node])[0], atol=1e-4)


def test_a_soft_label_is_matched(toy):
    soft = np.tile([0, 0.7, 0.3], (120, 1))
    model = DiffusionClassifier(toy.adjacency, toy.features).fit(toy.nodes, soft)
    assert_allclose(model.predict_proba(toy.nodes).mean(axis=0), soft[0], atol=0.05)


def test_the_views_are_shared_and_then_freed(toy, known):
    model = DiffusionClassifier(toy.adjacency * 3, toy.features).fit(known, toy.labels[known])
    views = weakref.ref(model._views)
    assert clone(model).fit(known[1:], toy.labels[known[1:]])._views is views()
    del model
    gc.collect()
    assert views() is None


@pytest.mark.parametrize("features", [np.ones((120, 3)), np.zeros((120, 900))], ids=["1", "0"])
def test_features_that_say_nothing_give_the_commonest_class(toy, features):
    model = DiffusionClassifier(toy.adjacency, features).fit([0, 1, 2, 3], [0, 1, 1, 1])
    assert (model.predict(toy.nodes) == 1).all()


@pytest.mark.parametrize(
    "parameter",
    [
        {"view_variances": {"far": 1}},
        {"view_variances": {"own": -1}},
        {"view_variances": 3},
        {"max_iter": 0},
        {"tol": -1},
        {"error_rate": 0.5},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(toy, parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        DiffusionClassifier(toy.adjacency, toy.features, **parameter).fit([0, 1], [0, 1])


def test_half_the_budget_on_cora(data_dir):
    cora = load_npz(data_dir / "cora.npz")
    pool, validation, _ = cora.split()
    model = DiffusionClassifier(cora.adjacency, cora.features)
    run = ActiveLearningClassifier(model, budget=420, random_state=0).fit(pool, cora.labels[pool])
    accuracy = run.score(validation, cora.labels[validation])
    assert accuracy > 0.86
    assert run.predict_proba(validation).max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


@pytest.mark.parametrize("directed", [False, True])
def test_strong_communities_are_found_under_features_that_are_noise(directed):
    graph = make_graph(2000, 5, n_features=16, mean_degree=20, feature_signal=0, random_state=0)
    model = DiffusionClassifier(graph.adjacency, graph.features, directed=directed)
    assert model.fit(graph.nodes[:60], graph.labels[:60]).score(graph.nodes, graph.labels) > 0.9


def test_amplified_hops_carry_over_to_a_new_graph():
    options = {"n_features": 32, "mean_degree": 60, "homophily": 0.6, "feature_signal": 0.1}
    graph = make_graph(4000, 4, **options, random_state=0)
    old, new = np.arange(2000), np.arange(2000, 4000)
    model = DiffusionClassifier(graph.adjacency[old][:, old], graph.features[old])
    model.fit(old[:40], graph.labels[:40])
    unseen = {"adjacency": graph.adjacency[new][:, new], "features": graph.features[new]}
    assert model.score(old, graph.labels[new], **unseen) > 0.85


def test_hops_are_turned_up_in_each_large_component():
    options = {"n_features": 32, "mean_degree": 60, "homophily": 0.6, "feature_signal": 0.1}
    graph, halves = make_graph(4000, 4, **options, random_state=0), np.split(np.arange(4000), 2)
    adjacency = sp.block_diag([graph.adjacency[half][:, half] for half in halves])
    model = DiffusionClassifier(adjacency, graph.features)
    assert model.fit(graph.nodes[::100], graph.labels[::100]).score(graph.nodes, graph.labels) > 0.9


def test_decorrelated_features_do_not_pass_for_noise_that_idle_edges_outweigh():
    graph = make_graph(1000, 3, n_features=32, homophily=1 / 3, feature_signal=0.6, random_state=0)
    model = DiffusionClassifier(graph.adjacency, PCA(16).fit_transform(graph.features))
    variances = model.fit(graph.nodes[:9], graph.labels[:9]).view_variances_
    assert variances["own"] > variances["diffused"]
