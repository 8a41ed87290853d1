"""Every network on large graphs and other devices, with the limits lowered to suit a toy."""

import pickle
import tracemalloc

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skgraph_al import (
    GATClassifier,
    GCNClassifier,
    GraphActiveLearner,
    TorchGraphClassifier,
    _memory,
)
from skgraph_al.datasets import make_graph
from skgraph_al.nn import _pattern, predict_probabilities


def test_training_on_samples_is_about_as_accurate(network, toy, known):
    exact = clone(network).fit(known, toy.labels[known])
    network.set_params(n_neighbors=3)
    if isinstance(network, TorchGraphClassifier):
        with pytest.raises(ValueError, match="n_neighbors"):
            network.fit(known, toy.labels[known])
        return
    network.fit(known, toy.labels[known])
    assert network.score(toy.nodes, toy.labels) > exact.score(toy.nodes, toy.labels) - 0.06
    again = clone(network).fit(known, toy.labels[known])
    assert_array_equal(again.label_distributions_, network.label_distributions_)


def test_prediction_in_blocks_is_exact(network, toy, known, monkeypatch):
    network.fit(known, toy.labels[known])
    whole = network.predict_proba(toy.nodes), network.embed()
    monkeypatch.setattr("skgraph_al._memory._BLOCK_SIZE", 50)
    assert_allclose(network.predict_proba(toy.nodes, features=toy.features), whole[0], atol=1e-6)
    assert_allclose(network.embed(), whole[1], atol=1e-5)
    assert whole[1].dtype == np.float32


def test_what_cannot_fit_is_refused_at_once(network, toy, known):
    if "hidden_size" in network.get_params():
        with pytest.raises(MemoryError, match=r"about [\d,.]+ GB.*hidden_size"):
            network.set_params(hidden_size=10**10).fit(known, toy.labels[known])


def test_the_messages_of_a_step_count_towards_the_refusal(toy, known, monkeypatch):
    monkeypatch.setattr(_memory, "_SMALL_NEED", 0)
    monkeypatch.setattr(_memory, "memory_left", lambda: 400_000)
    GCNClassifier(toy.adjacency, toy.features, max_iter=1).fit(known, toy.labels[known])
    model = GATClassifier(toy.adjacency, toy.features, hidden_size=1, n_heads=32)
    with pytest.raises(MemoryError, match="messages would need"):
        model.fit(known, toy.labels[known])


def test_a_warm_start_is_dropped_when_a_class_first_appears(toy, known):
    some = known[toy.labels[known] < 2]
    warm = GCNClassifier(toy.adjacency, toy.features, classes=toy.classes, warm_start=True)
    cold = clone(warm.set_params(random_state=0)).fit(known, toy.labels[known])
    warm.fit(some, toy.labels[some]).fit(known, toy.labels[known])
    assert_array_equal(warm.probabilities_, cold.probabilities_)


def test_gradients_in_bands_are_the_same(toy, monkeypatch):
    monkeypatch.setattr(_pattern, "_BAND_ROWS", 50)
    monkeypatch.setattr(_pattern, "_VALUES_PER_SUM", 0)
    features, dense = toy.features.astype(np.float32), torch.ones(120, 2).cumsum(0)
    pattern = _pattern.SparsePattern(features, torch.device("cpu"))
    product = pattern.transposed_product(torch.from_numpy(features.data), dense)
    assert_allclose(product, features.T @ dense.numpy(), rtol=1e-5)


def test_a_model_from_a_gpu_predicts_without_one(network, toy, known, monkeypatch):
    expected = network.fit(known, toy.labels[known]).predict_proba(toy.nodes)
    saved = pickle.dumps(network.set_params(device="cuda"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    found = pickle.loads(saved).predict_proba(toy.nodes, features=toy.features)
    assert_allclose(found, expected, atol=1e-6)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("n_neighbors", ["auto", 3])
def test_cuda_agrees_with_the_cpu(network, n_neighbors, toy, known):
    if isinstance(network, TorchGraphClassifier):
        pytest.skip("its dropout draws from each device's own generator")
    cpu = network.set_params(tol=None, n_neighbors=n_neighbors).fit(known, toy.labels[known])
    # Other features, so that no pre-training is shared.
    cuda = clone(cpu).set_params(device="cuda", features=toy.features * 2)
    cuda.fit(known, toy.labels[known])
    assert_allclose(cuda.label_distributions_, cpu.label_distributions_, atol=0.02)
    assert b"cuda:0" not in pickle.dumps(cuda)


def test_read_only_features_are_not_copied(toy, known, tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).random((120, 5000), dtype=np.float32))
    features = np.load(tmp_path / "x.npy", mmap_mode="r")
    gcn = GCNClassifier(toy.adjacency, features, scale_features=None, max_iter=2)
    graph = gcn.fit(known, toy.labels[known]).influence().graph
    tracemalloc.start()
    found = predict_probabilities(gcn.network_, graph, features, torch.device("cpu"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < features.nbytes / 10
    assert_allclose(found, gcn.predict_proba(toy.nodes), atol=1e-6)


def test_a_gcn_learns_where_many_neighbours_leave_a_faint_signal():
    graph = make_graph(
        1500, 20, mean_degree=100, homophily=0.5, feature_signal=0.05, random_state=0
    )
    gcn = GCNClassifier(graph.adjacency, graph.features, random_state=0)
    as_given = clone(gcn).set_params(weight_decay=0.02 / 20)
    auto, plain = (
        each.fit(graph.nodes[:200], graph.labels[:200]).score(graph.nodes, graph.labels)
        for each in (gcn, as_given)
    )
    assert auto > 0.9 > 0.8 > plain


def test_weight_decay_counts_for_less_against_many_labels():
    graph = make_graph(2000, 2, random_state=0)
    gcn = GCNClassifier(graph.adjacency, graph.features, max_iter=5, n_layers=1, random_state=0)
    for n_labels, decay in ((200, 0.01), (2000, 0.001)):
        auto, given = (
            clone(gcn).set_params(weight_decay=each).fit(range(n_labels), graph.labels[:n_labels])
            for each in ("auto", decay)
        )
        assert_allclose(auto.loss_curve_, given.loss_curve_, rtol=1e-6)


def test_only_a_learner_refits_warm_by_default(toy, known):
    gcn, y = GCNClassifier(toy.adjacency, toy.features, random_state=0), toy.labels[known]
    cold = clone(gcn).fit(known, y).loss_curve_
    assert_array_equal(gcn.fit(known[2:], y[2:]).fit(known, y).loss_curve_, cold)
    for warm_start in ("auto", False):
        learner = GraphActiveLearner(gcn.set_params(warm_start=warm_start))
        learner.teach(known[2:], y[2:])
        learner.teach(known[:2], y[:2])
        assert (learner.estimator.loss_curve_[0] < cold[0] / 2) == (warm_start == "auto")
