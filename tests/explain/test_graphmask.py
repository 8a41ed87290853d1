import copy
import pickle
from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.pipeline import make_pipeline

import skgraph_al as al
from skgraph_al.datasets import load_npz
from skgraph_al.explain import GraphMask
from skgraph_al.explain._training import Stage

NETWORKS = {
    "GCN": al.GCNClassifier,
    "GCN, 1 layer": partial(al.GCNClassifier, n_layers=1),
    "GCN, 4 layers": partial(al.GCNClassifier, n_layers=4),
    "GLN": al.GLNClassifier,
    "AGNN": al.AGNNClassifier,
    "GraphSAGE": al.GraphSAGEClassifier,
    "GAT": al.GATClassifier,
    "M3S": lambda **options: al.M3SClassifier(
        al.GCNClassifier(**options), n_stages=1, n_clusters=9
    ),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_every_network_is_masked_within_the_bounds_and_left_alone(name, fit, toy, papers, topics):
    model = fit(NETWORKS[name], max_iter=30, random_state=0)
    before = model.predict_proba(papers)
    explainer = GraphMask(model, max_iter=30, random_state=0).fit()
    masked = explainer.masked_

    assert explainer.kept_fraction_.shape == (model._n_hops,)
    assert explainer.kept_fraction_.mean() < 0.9
    assert explainer.agreement_ == (explainer.predict(papers) == model.predict(papers)).mean()
    assert explainer.agreement_ >= 0.97
    assert masked.summary()["divergence"] <= 0.15
    all_open = masked.with_kept(np.ones(len(masked.messages), dtype=bool))
    assert_allclose(all_open.predict_proba(papers), before, atol=1e-6)

    # Passing the graph makes the model run again, where it would otherwise look the answer up.
    assert_allclose(model.predict_proba(papers, adjacency=toy.adjacency), before, atol=1e-6)
    assert all(
        each.requires_grad for each in getattr(model, "estimator_", model).network_.parameters()
    )
    assert_array_equal(model.fit(papers[:30], topics[:30]).predict_proba(papers), before)


def test_the_mask_beats_a_random_one_on_unseen_nodes(model, papers):
    masked = GraphMask(model, max_iter=60, random_state=0).fit(papers[:80]).masked_
    unseen = papers[80:]
    controls = [masked.shuffled(unseen, seed).summary(unseen) for seed in range(10)]
    ours = masked.summary(unseen)
    assert {each["kept_fraction"] for each in controls} == {ours["kept_fraction"]}
    assert ours["divergence"] < np.mean([each["divergence"] for each in controls])


def test_cora(data_dir):
    cora = load_npz(data_dir / "cora.npz")
    gcn = al.GCNClassifier(cora.adjacency, cora.features, random_state=0)
    gcn.fit(cora.train, cora.labels[cora.train])
    masked = GraphMask(gcn, random_state=0).fit(np.setdiff1d(cora.nodes, cora.test)).masked_
    ours = masked.summary(cora.test)
    assert ours["kept_fraction"] < 0.6
    assert ours["agreement"] >= 0.95
    assert ours["agreement"] > masked.shuffled(cora.test, 0).summary(cora.test)["agreement"] + 0.01


def test_tighter_bounds_hold_and_keep_more(model, explainer):
    strict = GraphMask(model, tolerance=0.01, min_agreement=1, max_iter=60, random_state=0).fit()
    assert strict.agreement_ == 1
    assert strict.masked_.summary()["divergence"] <= 0.01
    assert explainer.kept_fraction_.mean() < strict.kept_fraction_.mean() < 1


def test_a_fit_that_drops_nothing_warns(model):
    with pytest.warns(ConvergenceWarning, match="no message to drop") as caught:
        explainer = GraphMask(model, max_iter=1, random_state=0).fit()
    assert caught[0].filename == __file__
    assert explainer.agreement_ == 1


def test_a_new_graph_needs_no_fit(explainer, toy, papers):
    order = np.random.default_rng(0).permutation(240)
    graph = {
        "adjacency": sp.block_diag([toy.adjacency] * 2, format="csr")[order][:, order],
        "features": sp.vstack([toy.features] * 2, format="csr")[order],
        "node_ids": np.concatenate([papers, papers + "'"])[order],
    }
    assert_allclose(
        explainer.predict_proba(papers + "'", **graph), explainer.predict_proba(papers), atol=1e-5
    )
    twin = explainer.explain("p7'", **graph)
    for copied, edges in zip(twin.layers, explainer.explain("p7").layers, strict=True):
        assert set(copied) == {(source + "'", target + "'") for source, target in edges}


def test_a_new_graph_may_have_no_edges(explainer, model, papers):
    empty = sp.csr_array((120, 120))
    masked = explainer.mask(adjacency=empty)
    expected = model.predict_proba(papers, adjacency=empty)
    assert_allclose(masked.predict_proba(papers), expected, atol=1e-6)
    assert masked.explain("p0").n_paths == len(masked.explain("p0").paths()) == 0
    assert [each.nnz for each in masked.adjacencies] == [0, 0]


def test_matrix_form_numbers_the_nodes_by_row(toy, explainer):
    y = np.where(np.arange(120) < 30, toy.labels, -1)
    model = al.GCNClassifier(max_iter=40, random_state=0)
    model.fit(toy.features, y, adjacency=toy.adjacency)
    by_row = GraphMask(model, max_iter=60, random_state=0).fit()
    assert_array_equal(by_row.predict_proba(toy.nodes), explainer.predict_proba())
    assert by_row.explain(toy.nodes[7]).node == 7
    anew = by_row.predict_proba([3], adjacency=toy.adjacency, features=toy.features)
    assert_array_equal(anew, by_row.predict_proba([3]))
    with pytest.raises(ValueError, match="needs features="):
        by_row.mask(adjacency=toy.adjacency)


def test_a_refit_of_the_model_does_not_reach_the_explainer(model, papers, topics, toy):
    model = copy.deepcopy(model)
    explainer = GraphMask(model, max_iter=20, random_state=0).fit()
    before = explainer.predict_proba()
    model.fit(papers[30:40], topics[40:50])
    assert_array_equal(explainer.predict_proba(adjacency=toy.adjacency), before)


def test_the_seed_decides_and_no_global_state_matters(model, explainer):
    state = torch.get_rng_state()
    with torch.inference_mode():
        again = GraphMask(model, max_iter=60, random_state=0).fit()
    assert_array_equal(again.predict_proba(), explainer.predict_proba())
    assert torch.equal(state, torch.get_rng_state())


def test_an_interrupted_fit_leaves_the_explainer_as_it_was(explainer, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = vars(explainer).copy()
    monkeypatch.setattr(Stage, "step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        explainer.fit()
    assert all(value is before[name] for name, value in vars(explainer).items())


def test_results_have_a_short_repr_and_pickle(explainer):
    assert len(repr(explainer)) < 700
    for result in (explainer.masked_, explainer.explain("p7")):
        assert len(repr(result)) < 100
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_pickle(explainer, toy):
    loaded = pickle.loads(pickle.dumps(explainer))
    assert_array_equal(loaded.predict_proba(adjacency=toy.adjacency), explainer.predict_proba())
    assert loaded.explain("p7").edges.equals(explainer.explain("p7").edges)


@pytest.mark.parametrize("make", [al.SGCClassifier, al.APPNPClassifier, al.DiffusionClassifier])
def test_other_classifiers_are_refused(make, fit):
    with pytest.raises(TypeError, match=f"cannot explain {make.__name__}.*contributions"):
        GraphMask(fit(make, max_iter=2)).fit()


def test_what_is_not_a_fitted_classifier_is_refused(model):
    with pytest.raises(TypeError, match=r"got Pipeline.*pipeline\[-1\]"):
        GraphMask(make_pipeline(model)).fit()
    with pytest.raises(NotFittedError, match="GCNClassifier"):
        GraphMask(al.GCNClassifier()).fit()
    with pytest.raises(NotFittedError, match="GraphMask"):
        GraphMask(model).explain("p0")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tolerance", 0),
        ("min_agreement", 97),
        ("hidden_size", 0),
        ("learning_rate", np.nan),
        ("max_iter", 2.5),
        ("max_samples", 0),
        ("validation_fraction", 1),
    ],
)
def test_bad_parameters_are_named(model, name, value):
    with pytest.raises(ValueError, match=name):
        GraphMask(model, **{name: value}).fit()


def test_bad_nodes_and_graphs_are_named(model, explainer):
    with pytest.raises(ValueError, match="unknown node ids"):
        explainer.explain(7)
    with pytest.raises(ValueError, match="one node id, got 2"):
        explainer.explain(["p0", "p1"])
    with pytest.raises(ValueError, match="nodes is empty"):
        GraphMask(model).fit([])
    with pytest.raises(ValueError, match="nothing to mask"):
        GraphMask(model).fit(adjacency=sp.csr_array((120, 120)))
    with pytest.raises(TypeError, match=r"given by .* got \['inputs'\]"):
        explainer.mask(inputs={})
