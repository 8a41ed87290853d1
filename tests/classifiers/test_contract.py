"""What every classifier does with good input."""

import pickle
import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from skgraph_al.datasets import make_graph
from skgraph_al.labels import ConflictWarning

NAMES = np.array(["ant", "bee", "cat"])
REPEATED_ROWS_ARE_NODES = (
    "A repeated row is one more node, which changes the feature scaling; a weight does not."
)


@pytest.mark.filterwarnings("ignore:No adjacency was given")
@pytest.mark.filterwarnings("ignore:Can't check dok sparse matrix")
def test_check_estimator(build):
    expected = {
        f"check_sample_weight_equivalence_on_{kind}_data": REPEATED_ROWS_ARE_NODES
        for kind in ("dense", "sparse")
    }
    results = check_estimator(build(), expected_failed_checks=expected, on_skip=None)
    assert {each["check_name"] for each in results if each["status"] == "xfail"} <= set(expected)


def test_learns_from_few_labels(model, toy, known):
    proba = model.fit(known, toy.labels[known]).predict_proba(toy.nodes)
    assert_allclose(proba.sum(axis=1), 1)
    assert model.score(toy.nodes, toy.labels) > 0.85


def test_both_forms_agree(build, model, toy, known):
    expected = model.fit(toy.nodes[known], toy.labels[known]).predict_proba(toy.nodes)
    y = np.full(120, -1)
    y[known] = toy.labels[known]
    in_constructor = build(adjacency=toy.adjacency).fit(toy.features, y)
    in_fit = build().fit(toy.features.toarray(), y, adjacency=toy.adjacency)
    assert_allclose(in_constructor.predict_proba(toy.features), expected, atol=1e-5)
    assert_allclose(in_fit.predict_proba(toy.features), expected, atol=1e-5)
    assert in_fit.score(toy.features, y) == model.score(known, toy.labels[known])


def test_text_ids_text_classes_and_row_order(model, toy, known):
    expected = clone(model).fit(known, toy.labels[known]).predict(toy.nodes)
    ids = np.array([f"{node:03}" for node in range(120)])[::-1]
    graph = nx.relabel_nodes(nx.from_scipy_sparse_array(toy.adjacency), dict(enumerate(ids)))
    model.set_params(node_ids=ids, adjacency=graph)
    model.fit(pd.DataFrame({"id": ids[known[::-1]]}), pd.Series(NAMES[toy.labels[known[::-1]]]))
    assert_array_equal(model.predict(ids), NAMES[expected])


def test_one_hot_rows_equal_hard_labels(model, toy, known):
    hard = clone(model).fit(known, toy.labels[known]).predict_proba(toy.nodes)
    rows = np.eye(3, dtype=int)[toy.labels[known]]
    assert_array_equal(model.fit(known, rows).predict_proba(toy.nodes), hard)


@pytest.mark.parametrize("row_sum", [1, 2], ids=["distributions", "candidate sets"])
def test_learns_from_no_alone(model, toy, row_sum):
    refused = (toy.labels + 1 + np.arange(120) % 2) % 3
    model.fit(toy.nodes, (1 - np.eye(3)[refused]) * row_sum / 2)
    assert model.score(toy.nodes, toy.labels) > 0.8
    assert not (model.transduction_ == refused).any()


def test_answers_are_applied_to_the_transduction_only(model, toy, known):
    node = np.setdiff1d(np.flatnonzero(toy.labels == 0), known)[0]
    rows = np.vstack([np.eye(3)[toy.labels[known]], [0, 0.7, 0.3], [1, 0, 1]])
    model.fit([*known, node, node], rows, sample_weight=[1] * 18 + [1e-3] * 2)
    assert_array_equal(model.candidates_[node], [False, False, True])
    assert_array_equal(model.label_distributions_[node], [0, 0, 1])
    assert (model.transduction_[node], model.predict([node])[0]) == (2, 0)


def test_conflicts_warn_and_vote(model):
    with pytest.warns(ConflictWarning, match=r"\[5\]"):
        model.fit([5, 5, 5, 6], [1, 1, 0, 2])
    assert_allclose(model.label_distributions_[5], [1 / 3, 2 / 3, 0])


def test_classes_fix_the_columns(model, toy):
    model.set_params(classes=NAMES).fit([0], ["bee"])
    assert model.predict_proba(toy.nodes).shape == (120, 3)
    assert model.predict([0]) == ["bee"]


def test_a_zero_weight_removes_a_label(model, toy, known):
    expected = clone(model).fit(known[1:], toy.labels[known[1:]]).label_distributions_
    model.fit(known, toy.labels[known], sample_weight=[0] + [1] * 17)
    assert_allclose(model.label_distributions_, expected)


def test_repeatable_without_touching_global_generators(model, toy, known):
    def states():
        legacy = np.random.get_state()  # noqa: NPY002
        return pickle.dumps([legacy, torch.get_rng_state().numpy(), random.getstate()])

    before = states()
    first, second = (clone(model).fit(known, toy.labels[known]) for _ in range(2))
    assert_array_equal(first.label_distributions_, second.label_distributions_)
    if "random_state" in model.get_params():
        model.set_params(random_state=None).fit(known, toy.labels[known])
    assert states() == before


def test_clones_share_the_graph_and_its_preparation(model, toy, known):
    calls = []
    model.set_params(preprocessor=FunctionTransformer(lambda x: calls.append(1) or x))
    for twin in (clone(model), clone(model)):
        assert twin.adjacency is toy.adjacency
        assert twin.features is toy.features
        twin.fit(known, toy.labels[known])
    assert len(calls) == 1


def test_a_change_in_place_is_seen_by_the_next_fit_only(build, toy, known):
    adjacency, features = toy.adjacency.copy(), toy.features.copy()
    model = build(adjacency=adjacency, features=features).fit(known, toy.labels[known])
    for values in (adjacency.data, features.data):
        before = model.predict_proba(toy.nodes)
        values[: len(values) // 2] *= 5
        assert_array_equal(model.predict_proba(toy.nodes), before)
        assert not np.allclose(model.fit(known, toy.labels[known]).predict_proba(toy.nodes), before)


def test_a_grown_graph(model, toy, known):
    expected = model.fit(known, toy.labels[known]).predict_proba(toy.nodes)
    twice = {
        "adjacency": sp.block_diag([toy.adjacency] * 2),
        "features": sp.vstack([toy.features] * 2),
        "node_ids": [f"n{node}" for node in range(240)],
    }
    assert_allclose(model.predict_proba(twice["node_ids"][120:], **twice), expected, atol=1e-4)


def test_pickles(model, toy, known):
    loaded = pickle.loads(pickle.dumps(model.fit(known, toy.labels[known])))
    assert_array_equal(loaded.predict_proba(toy.nodes), model.predict_proba(toy.nodes))
    assert loaded.fit(known, toy.labels[known]).score(toy.nodes, toy.labels) > 0.85


def test_untidy_graphs_with_two_classes_simply_work(build):
    data = make_graph(80, 2, feature_signal=0.5, sparse_features=True, random_state=1)
    keep = sp.diags_array((np.arange(80) >= 4).astype(float))
    edges = (keep @ data.adjacency @ keep + sp.eye_array(80)).tocoo()
    doubled = sp.coo_array((np.tile(edges.data, 2), np.tile(edges.coords, 2)), shape=(80, 80))
    features = sp.diags_array((np.arange(80) % 20 != 0).astype(float)) @ data.features
    model = build(adjacency=doubled, features=features).fit(np.arange(30), data.labels[:30])
    assert np.isfinite(model.label_distributions_).all()
    assert model.score(data.nodes, data.labels) > 0.85


@pytest.mark.parametrize("kind", ["structure", "texts", "any scale"])
def test_kinds_of_features(model, toy, kind):
    rng = np.random.default_rng(0)
    if kind == "texts":
        texts = [" ".join(f"word{column}" for column in row) for row in toy.features.tolil().rows]
        model.set_params(features=texts, preprocessor=TfidfVectorizer())
    elif kind == "any scale":
        columns = np.column_stack([np.eye(3)[toy.labels], np.zeros(120)]) + rng.normal(
            0, 0.5, (120, 4)
        )
        model.set_params(features=pd.DataFrame(columns * [1e-6, 1, 1e3, 1e9] + [0, 2000, 0, 0]))
    else:
        model.set_params(features=kind)
    assert model.fit(toy.nodes[:45], toy.labels[:45]).score(toy.nodes[45:], toy.labels[45:]) > 0.8
