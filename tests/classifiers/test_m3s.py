import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from skgraph_al import (
    ActiveLearningClassifier,
    DiffusionClassifier,
    GCNClassifier,
    GraphActiveLearner,
    M3SClassifier,
    SGCClassifier,
)
from skgraph_al.classifiers._pseudo_labels import with_pseudo_labels
from skgraph_al.classifiers._self_check import align
from skgraph_al.datasets import load_npz, make_graph
from skgraph_al.labels import Targets
from skgraph_al.strategies import VarianceReduction


def test_the_first_stage_takes_the_surest_nodes_of_each_class(gcn, toy, known):
    m3s = M3SClassifier(gcn, n_stages=2, pseudo_fraction=0.2, self_check=False)
    table = m3s.fit(known, toy.labels[known]).pseudo_labels_
    assert not hasattr(gcn, "classes_")
    proba = gcn.fit(known, toy.labels[known]).predict_proba(toy.nodes)
    proba[known] = 0
    for k, first in table[table["stage"] == 1].groupby("label"):
        assert_array_equal(first["node"], np.argsort(-proba[:, k])[:4])
        assert_allclose(first["probability"], proba[first["node"], k])
    assert table.groupby(["stage", "label"]).size().tolist() == [4] * 6
    assert m3s.rejected_labels_.empty


def test_the_check_only_removes_proposals_and_mostly_wrong_ones(data_dir):
    cora = load_npz(data_dir / "cora.npz")
    few = np.concatenate([cora.train[cora.labels[cora.train] == k][:2] for k in cora.classes])
    gcn = GCNClassifier(cora.adjacency, cora.features, random_state=0)
    m3s = M3SClassifier(gcn).fit(few, cora.labels[few])
    kept, rejected = m3s.pseudo_labels_, m3s.rejected_labels_
    right = [(each["label"] == cora.labels[each["node"]]).mean() for each in (kept, rejected)]
    assert right[0] > right[1] + 0.1
    assert pd.concat([kept, rejected]).groupby(["stage", "label"]).size().max() == 65
    held_out = cora.validation, cora.labels[cora.validation]
    assert m3s.score(*held_out) > gcn.fit(few, cora.labels[few]).score(*held_out) + 0.05


@settings(max_examples=12)
@given(st.integers(0, 1000), st.integers(1, 120), st.sampled_from([0, 0.1]))
def test_answers_stay_as_they_are(toy, seed, n_answers, error_rate):
    rng = np.random.default_rng(seed)
    nodes = rng.choice(120, n_answers, replace=False)
    kinds = np.array([[1, 0, 0], [0, 1, 1], [0.2, 0.8, 0], [0, 0, 1]])
    rows = kinds[rng.integers(4, size=n_answers)]
    sgc = SGCClassifier(toy.adjacency, toy.features, error_rate=error_rate, max_iter=5)
    m3s = M3SClassifier(sgc, random_state=seed).fit(nodes, rows)
    pseudo = m3s.pseudo_labels_["node"]
    assert pseudo.is_unique
    assert not pseudo.isin(nodes).any()
    assert_array_equal(m3s.estimator_.targets_.nodes, np.union1d(nodes, pseudo))
    assert_array_equal(m3s.candidates_, sgc.fit(nodes, rows).candidates_)
    is_answer = np.isin(m3s.estimator_.targets_.nodes, nodes)
    for name in ("distributions", "likelihoods", "weights"):
        expected = getattr(sgc.targets_, name)
        assert_array_equal(getattr(m3s.targets_, name), expected)
        assert_array_equal(getattr(m3s.estimator_.targets_, name)[is_answer], expected)


def test_validation_nodes_get_no_pseudo_label(gcn, toy, known):
    held_out = np.setdiff1d(np.arange(120), known)[::2]
    m3s = M3SClassifier(gcn.set_params(validation=(held_out, toy.labels[held_out])), n_stages=1)
    pseudo = m3s.fit(known, toy.labels[known]).pseudo_labels_["node"]
    assert len(pseudo) > 0
    assert not pseudo.isin(held_out).any()


def test_pseudo_labels_share_a_fixed_weight():
    answers = Targets.from_rows(np.array([50, 51]), np.eye(3)[:2], np.array([3.0, 3]))
    codes = np.repeat([0, 1], [30, 10])
    weights = with_pseudo_labels(answers, np.arange(40), codes, 2).weights
    assert_allclose(weights, [0.2] * 30 + [0.6] * 10 + [3, 3])
    assert_allclose(with_pseudo_labels(answers, np.array([7]), np.array([1]), 2).weights, 3)


def test_a_sample_of_the_pseudo_labels_teaches_as_much_as_all():
    graph = make_graph(2000, 4, random_state=0)
    model = DiffusionClassifier(graph.adjacency, graph.features)
    full, sampled = (
        M3SClassifier(model, max_samples=size, random_state=0).fit(np.arange(20), graph.labels[:20])
        for size in (2000, 200)
    )
    assert len(sampled.estimator_.targets_.nodes) == 220
    assert sampled.pseudo_labels_["node"].is_unique
    assert len(sampled.pseudo_labels_) > 800
    assert_allclose(*(each.estimator_.targets_.weights.sum() for each in (full, sampled)))
    assert np.mean(sampled.transduction_ == full.transduction_) > 0.95


def test_aligning_by_hand():
    points = np.array([[0.0], [10], [6], [7], [4], [1], [30]])
    targets = Targets.from_rows(np.array([0, 1, 6]), np.eye(3)[[1, 2, 2]], np.array([1, 1, 1e-9]))
    # The first cluster goes by its unlabelled nodes alone; the last has none. Class 0 is unknown.
    assert align(points, np.array([0, 1, 0, 0, 1, 1, 2]), targets).tolist() == [
        2,
        1,
        2,
        2,
        1,
        1,
        -1,
    ]


def test_text_ids_and_a_class_without_a_label(gcn, toy, known):
    ids, names = np.array([f"n{node}" for node in range(120)]), np.array(["ant", "bee", "cat"])
    m3s = M3SClassifier(gcn.set_params(node_ids=ids, classes=names))
    table = m3s.fit(ids[known[:12]], names[toy.labels[known[:12]]]).pseudo_labels_
    assert set(table["label"]) == {"ant", "bee"}
    assert (m3s.predict(table["node"]) == table["label"]).mean() > 0.9


def test_the_inner_model_of_matrix_form_can_predict(toy, known):
    X = pd.DataFrame(toy.features.toarray()).add_prefix("word")
    y = np.where(np.isin(np.arange(120), known), toy.labels, -1)
    m3s = M3SClassifier(SGCClassifier(max_iter=10)).fit(X, y, adjacency=toy.adjacency)
    assert_array_equal(m3s.estimator_.predict_proba(X), m3s.predict_proba(X))


def test_a_learner_may_ask_about_pseudo_labelled_nodes(gcn, toy, known):
    learner = GraphActiveLearner(M3SClassifier(gcn), random_state=0)
    learner.teach(known, toy.labels[known])
    pseudo = learner.estimator.pseudo_labels_
    (node,), (asked,), _ = learner.ask(pseudo["node"].to_numpy()[:1])
    assert (node, asked) == (pseudo["node"][0], pseudo["label"][0])
    learner.tell([node], [asked], [False])
    assert node not in learner.estimator.pseudo_labels_["node"].to_numpy()
    assert learner.predict([node])[0] != asked
    assert len(learner.X_training) == 19


def test_a_whole_run_round_the_diffusion_classifier(toy):
    m3s = M3SClassifier(DiffusionClassifier(toy.adjacency, toy.features))
    run = ActiveLearningClassifier(m3s, budget=30, n_rounds=2, random_state=0)
    assert run.fit(toy.nodes, toy.labels).score(toy.nodes, toy.labels) > 0.85
    assert isinstance(run.learner_.query_strategy, VarianceReduction)
    assert len(run.learner_.estimator.targets_.nodes) <= 6 + 18


def test_own_and_inner_parameters_are_searchable(gcn, toy, known):
    grid = {"n_stages": [1], "estimator__hidden_size": [4, 8]}
    search = GridSearchCV(M3SClassifier(gcn), grid, cv=2).fit(known, toy.labels[known])
    best = search.best_estimator_
    assert best.embed().shape == (120, search.best_params_["estimator__hidden_size"])
    assert clone(best).estimator.features is toy.features


@pytest.mark.parametrize(
    "parameter",
    [
        {"estimator": LogisticRegression()},
        {"estimator": None},
        {"n_stages": 0},
        {"n_clusters": 0},
        {"max_samples": 0},
        {"pseudo_fraction": 1},
        {"pseudo_weight": 0},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(gcn, parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        M3SClassifier(gcn).set_params(**parameter).fit([0, 1], [0, 1])
