"""What sets the networks apart, and how they all work with scikit-learn and modAL."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from modAL.models import ActiveLearner
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import skgraph_al as sk
from skgraph_al.datasets import load_npz
from skgraph_al.nn import MVGRL, Dropout
from skgraph_al.strategies import IGP, answer_targets, propose_class


def test_a_pipeline_and_a_grid_search(build, model, toy, known):
    y = np.where(np.isin(np.arange(120), known), toy.labels, -1)
    pipe = make_pipeline(TfidfTransformer(), build(adjacency=toy.adjacency)).fit(toy.features, y)
    assert pipe.score(toy.features, toy.labels) > 0.85
    search = GridSearchCV(model, {"scale_features": ["auto", "l2"]}, cv=2)
    assert search.fit(toy.nodes[known], toy.labels[known]).score(toy.nodes, toy.labels) > 0.85


def test_yes_no_questions_through_modal(model, toy, known):
    rows = np.eye(3)[toy.labels[known]]
    learner = ActiveLearner(model, IGP(), X_training=toy.nodes[known], y_training=rows)
    _, picked = learner.query(toy.nodes, n_instances=5)
    asked = propose_class(learner, picked)
    learner.teach(picked, answer_targets(learner, picked, asked, asked == toy.labels[picked[:, 0]]))
    assert len(model.targets_.nodes) == 18 + 5
    assert model.candidates_[np.arange(120), toy.labels].all()


def test_embeddings_gather_the_classes(model, toy, known):
    embeddings = model.fit(known, toy.labels[known]).embed()
    assert_array_equal(model.embed([5, 2]), embeddings[[5, 2]])
    means = np.array([embeddings[toy.labels == k].mean(axis=0) for k in range(3)])
    nearest = np.linalg.norm(embeddings[:, None] - means, axis=2).argmin(axis=1)
    assert (nearest == toy.labels).mean() > 0.8


@pytest.mark.parametrize(
    ("kind", "parameters", "weights"),
    [
        (sk.SGCClassifier, {"n_layers": 3}, [0, 0, 0, 1]),
        (sk.AGNNClassifier, {"n_layers": 4}, [0, 0, 0, 0, 1]),
        (sk.GATClassifier, {"n_layers": 1}, [0, 1]),
        (sk.APPNPClassifier, {"n_hops": 2, "restart": 0.5}, [0.5, 0.25, 0.25]),
        (sk.MVGRLClassifier, {"restart": 0.5}, [0.25, 0.625, *0.5 ** np.arange(4, 12), 0.5**11]),
    ],
)
def test_influence_is_the_models_own(toy, kind, parameters, weights):
    model = kind(toy.adjacency, toy.features, **parameters)
    for influence in (model.influence(), sk.M3SClassifier(model).influence()):
        walk = influence.graph.random_walk.toarray()
        expected = sum(w * np.linalg.matrix_power(walk, t) for t, w in enumerate(weights))
        assert_allclose(influence.spread(np.eye(120)), expected, atol=1e-6)


@pytest.mark.parametrize("kind", [sk.GLNClassifier, sk.SGCClassifier])
def test_linear_networks_are_linear(toy, known, kind):
    model = kind(toy.adjacency, toy.features, max_iter=10, random_state=0)
    model.fit(known, toy.labels[known])
    graph, x = model.influence().graph, model.node_features().matrix
    fields = (model.network_.field(None, graph, x * s, torch.device("cpu")) for s in (1, -1, 0))
    plus, minus, zero = (model.network_(field, Dropout()).detach() for field in fields)
    assert_allclose(plus + minus, 2 * zero, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "parameter"),
    [
        (sk.GATClassifier, {"n_heads": 0}),
        (sk.APPNPClassifier, {"n_hops": 0}),
        (sk.APPNPClassifier, {"restart": 1}),
        (sk.MVGRLClassifier, {"restart": 0}),
        (sk.MVGRLClassifier, {"pretrain_seed": None}),
        (sk.AGNNClassifier, {"n_layers": 0}),
        (sk.AGNNClassifier, {"uniform_first": 2}),
        (sk.SGCClassifier, {"validation": 0.1}),
        (sk.SGCClassifier, {"validation": ([500], [0])}),
        (sk.SGCClassifier, {"validation": ([5], [7])}),
        (sk.SGCClassifier, {"validation": ([5, 6], [0])}),
    ],
)
def test_a_bad_parameter_is_named(toy, kind, parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        kind(toy.adjacency, toy.features, **parameter).fit([0, 1], [0, 1])


def test_validation_picks_the_epoch_and_is_not_trained_on(gcn, toy, known):
    plain = clone(gcn.set_params(max_iter=160, tol=None)).fit(known, toy.labels[known])
    held_out = np.setdiff1d(np.arange(120), known)
    # Against wrong labels the best epoch is an early one, before anything has been learnt.
    gcn.set_params(validation=(held_out, (toy.labels[held_out] + 1) % 3))
    assert_array_equal(gcn.fit(known, toy.labels[known]).loss_curve_, plain.loss_curve_)
    assert gcn.score(toy.nodes, toy.labels) < plain.score(toy.nodes, toy.labels) - 0.1
    assert_array_equal(gcn.targets_.nodes, np.sort(known))
    assert gcn.set_params(tol=0.01).fit(known, toy.labels[known]).n_iter_ == 120


def test_validation_nodes_with_a_training_label_are_named(gcn):
    with pytest.warns(UserWarning, match=r"1 validation node.*\[1\]"):
        gcn.set_params(validation=([1, 2], [1, 0])).fit([0, 1], [0, 1])


def test_a_warm_start_keeps_the_weights_but_not_the_depth(toy, known):
    sgc = sk.SGCClassifier(toy.adjacency, toy.features, warm_start=True, random_state=0)
    cold = sgc.fit(known, toy.labels[known]).loss_curve_[0]
    assert sgc.set_params(n_layers=3).fit(known, toy.labels[known]).loss_curve_[0] < 0.6 * cold
    assert sgc.network_.n_hops == 3


def test_mvgrl_pretrains_once_per_graph(toy, known, monkeypatch):
    calls, pretrain = [], MVGRL.pretrain
    monkeypatch.setattr(MVGRL, "pretrain", lambda *args: calls.append(1) or pretrain(*args))
    features = toy.features * 3
    model = sk.MVGRLClassifier(toy.adjacency, features, hidden_size=8, pretrain_steps=2, max_iter=5)
    for seed in range(3):
        clone(model).set_params(random_state=seed).fit(known[seed:], toy.labels[known[seed:]])
    assert len(calls) == 1
    for change in ({"adjacency": toy.adjacency + sp.eye_array(120, k=1)}, {"pretrain_seed": 1}):
        model.set_params(**change).fit(known, toy.labels[known])
    assert len(calls) == 3


def test_mvgrl_gains_from_pretraining_on_cora(data_dir):
    cora = load_npz(data_dir / "cora.npz")
    model = sk.MVGRLClassifier(cora.adjacency, cora.features, hidden_size=128, random_state=0)
    untrained, trained = (
        model.set_params(pretrain_steps=steps)
        .fit(cora.train, cora.labels[cora.train])
        .score(cora.validation, cora.labels[cora.validation])
        for steps in (0, 100)
    )
    assert trained > untrained + 0.05
