"""Samples are unbiased, and what is done in blocks is exact."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch.testing import assert_close

from skgraph_al import nn
from skgraph_al.graph import read_graph
from skgraph_al.nn._sampling import WalkSampler

CPU = torch.device("cpu")
NODES = np.array([7, 0, 29, 3])


@pytest.fixture(params=[False, True], ids=["undirected", "directed"])
def graph(request):
    """Weights of very different sizes, a hub, a leaf and an isolated node."""
    rng = np.random.default_rng(0)
    links = rng.lognormal(0, 1.5, (30, 30)) * (rng.random((30, 30)) < 0.15)
    links[:, 0] = 1
    links[3, 1:] = links[:, 3] = links[29] = links[:, 29] = 0
    return read_graph(links, directed=request.param)


@pytest.fixture
def features():
    return np.random.default_rng(1).normal(size=(30, 6)).astype(np.float32)


def test_sampled_neighbours_are_few_bounded_and_unbiased(graph):
    exact, k = graph.normalized[NODES].toarray(), 3
    sampler = nn.NeighborSampler(graph.normalized, k, np.random.default_rng(0))
    draws = sampler(np.tile(NODES, 4000)).toarray().reshape(4000, *exact.shape)
    assert np.count_nonzero(draws, axis=2).max() == k + 1
    assert (np.abs(draws - exact) < exact.sum(axis=1, keepdims=True) / k).all()
    assert_allclose(draws.mean(axis=0), exact, atol=0.02)
    assert_array_equal(draws[0, range(4), NODES], exact[range(4), NODES])
    assert_array_equal(draws[0, 2:], exact[2:])


def test_rows_without_a_self_loop_or_any_value_can_be_sampled(graph):
    operator = nn.GraphSAGE([6, 3], np.random.default_rng(0)).operator(graph)
    rows = nn.NeighborSampler(operator, 2, np.random.default_rng(0))(np.arange(30))
    assert np.diff(rows.indptr).max() <= 3
    assert_allclose(rows.sum(axis=1), operator.sum(axis=1), atol=1e-6)


@pytest.mark.parametrize("name", ["APPNP", "SGC"])
def test_one_step_on_many_walks_is_worth_all_the_hops(name, graph, features):
    rng = np.random.default_rng(0)
    network = nn.APPNP([6, 5, 3], 4, 0.2, rng) if name == "APPNP" else nn.SGC(6, 3, 3, rng)
    walks = WalkSampler(graph, network.walk_lengths(), 40_000, rng)
    sampled = network(nn.ReceptiveField.of(NODES, [walks], features, CPU), nn.Dropout())
    exact = network(network.field(NODES, graph, features, CPU), nn.Dropout())
    assert_close(sampled, exact, atol=0.02, rtol=0)


@pytest.mark.parametrize("name", ["GCN", "SGC"])
def test_hops_applied_to_the_features_change_no_output(name, graph, features, monkeypatch):
    monkeypatch.setattr("skgraph_al._memory._BLOCK_SIZE", 40)
    rng = np.random.default_rng(0)
    network = nn.GCN([6, 5, 5, 3], rng) if name == "GCN" else nn.SGC(6, 3, 3, rng)
    field = nn.Fields(network, NODES, graph, features, CPU, None, False, rng).fixed
    assert len(field.operators) == 3 - network.n_feature_hops
    exact = network.field(NODES, graph, features, CPU)
    assert_close(network(field, nn.Dropout()), network(exact, nn.Dropout()))


def test_the_batches_of_a_pass_add_up_to_the_whole_loss(graph, features, monkeypatch):
    for name, value in {"_SAMPLED_NODES": 1, "_SMALLEST_BATCH": 1, "_MOST_STEPS": 2}.items():
        monkeypatch.setattr(f"skgraph_al.nn._batches.{name}", value)
    rng, nodes = np.random.default_rng(0), np.arange(30)
    network = nn.GCN([6, 5, 3], rng)
    loss = nn.SoftLabelLoss(rng.dirichlet([1] * 3, 30), nodes % 3 == 0, rng.random(30), CPU)
    fields = nn.Fields(network, nodes, graph, features, CPU, 30, False, rng)
    assert fields.epochs_per_pass(max_iter=4) == 4  # batches grow, so that no label is left out
    epochs = fields.epochs(loss, max_iter=4)
    steps = [step for _ in range(4) for step in next(epochs)]
    parts = [part(network(field, nn.Dropout())) - part.offset for field, part in steps]
    whole = loss(network(network.field(nodes, graph, features, CPU), nn.Dropout())) - loss.offset
    assert_close(torch.stack(parts).mean(), whole)


@pytest.mark.parametrize("limit", ["_EXACT_NODES", "_EXACT_MESSAGES"])
def test_only_a_large_field_is_sampled(limit, monkeypatch):
    monkeypatch.setattr(f"skgraph_al.nn._batches.{limit}", 500)
    star = read_graph(sp.coo_array((np.ones(998), ([0] * 998, range(1, 999))), (1000, 1000)))
    rng, features = np.random.default_rng(0), np.ones((1000, 2), "f")
    network = nn.GAT([2, 2, 2], 2, rng)

    def fields(node, n_neighbors):
        return nn.Fields(network, np.array([node]), star, features, CPU, n_neighbors, True, rng)

    assert len(fields(999, "auto").fixed.nodes) == 1
    assert len(fields(1, None).fixed.nodes) == 999
    assert len(fields(1, "auto").of_all().nodes) <= 12
    assert len(fields(1, 3).of_all().nodes) <= 5


def test_averaging_over_many_neighbours_is_made_up_for():
    rng = np.random.default_rng(0)
    noise, walk = rng.normal(size=(2000, 50)), read_graph(sp.eye_array(2000, k=1)).random_walk
    assert nn.feature_gain(walk, 1, noise) == nn.feature_gain(walk, 1, 0 * noise) == 1
    cliques = read_graph(sp.block_diag([np.ones((100, 100))] * 20)).random_walk
    for scale in (1, 1000):
        assert nn.feature_gain(cliques, 2, scale * noise) == pytest.approx(0.3 * 10, rel=0.15)
