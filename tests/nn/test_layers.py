import weakref

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from torch.testing import assert_close

from skgraph_al import nn
from skgraph_al.graph import Influence, read_graph

CPU = torch.device("cpu")
NETWORKS = {
    "GCN": lambda depth, rng: nn.GCN([6, *[7] * depth], rng),
    "GLN": lambda depth, rng: nn.GCN([6, *[5] * depth], rng, linear=True),
    "SGC": lambda depth, rng: nn.SGC(6, 3, depth, rng),
    "APPNP": lambda depth, rng: nn.APPNP([6, 5, 3], 2 * depth, 0.2, rng),
    "AGNN": lambda depth, rng: nn.AGNN(6, 16, 3, depth, depth == 2, rng),
    "GraphSAGE": lambda depth, rng: nn.GraphSAGE([6, *[5] * depth], rng),
    "GAT": lambda depth, rng: nn.GAT([6, *[4] * depth], 2, rng),
}


def random_graph(rng, directed, density=0.04):
    return read_graph(rng.random((30, 30)) * (rng.random((30, 30)) < density), directed=directed)


@pytest.mark.parametrize("name", NETWORKS)
@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 3), st.booleans(), st.booleans())
def test_the_receptive_field_gives_the_whole_graphs_gradients(name, seed, depth, directed, sparse):
    rng = np.random.default_rng(seed)
    graph, network = random_graph(rng, directed), NETWORKS[name](depth, rng)
    features = rng.poisson(0.5, (30, 6)).astype(np.float32)
    nodes, parameters = rng.choice(30, 4, replace=False), list(network.parameters())
    field = network.field(nodes, graph, sp.csr_array(features) if sparse else features, CPU)
    for each in (field, network.condense(field)):
        part = network(each, nn.Dropout())
        whole = network(network.field(None, graph, features, CPU), nn.Dropout())[nodes]
        assert_close(part, whole)
        gradients = (torch.autograd.grad(out.sin().sum(), parameters) for out in (part, whole))
        assert_close(*gradients, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("name", NETWORKS)
def test_the_shortcuts_of_training_change_no_gradient(name, sparse):
    rng = np.random.default_rng(0)
    graph, network = random_graph(rng, True, density=0.2), NETWORKS[name](2, rng)
    features = rng.poisson(0.5, (30, 6)).astype(np.float32)
    field = network.field(np.arange(2), graph, sp.csr_array(features) if sparse else features, CPU)
    n_outputs, n_inputs = field.operators[-1].pattern.shape
    assert 3 * n_outputs < n_inputs  # where a convolution propagates first
    outputs = [network.train(mode)(field, nn.Dropout()) for mode in (True, False)]
    assert_close(*outputs)
    parameters = list(network.parameters())
    assert_close(*(torch.autograd.grad(out.sin().sum(), parameters) for out in outputs))


@pytest.mark.parametrize("name", NETWORKS)
def test_a_field_is_freed_after_training(name):
    rng = np.random.default_rng(0)
    graph, network = random_graph(rng, False), NETWORKS[name](2, rng)
    field = network.field(np.arange(4), graph, sp.csr_array(np.ones((30, 6), "f")), CPU)
    torch.autograd.grad(network(field, nn.Dropout(0.5, rng)).sum(), list(network.parameters()))
    patterns = [weakref.ref(each.pattern) for each in (field.features, *field.operators)]
    del field
    assert not any(pattern() for pattern in patterns)


def test_appnp_multiplies_out_its_hops_for_few_nodes_only():
    ring = read_graph(sp.eye_array(500, k=1))
    network, features = nn.APPNP([1, 2], 3, 0.1, np.random.default_rng(0)), np.ones((500, 1), "f")
    few, many = (network.field(np.arange(n), ring, features, CPU) for n in (5, 500))
    assert network.condense(few).scores.shape == (5, 8)
    assert network.condense(many) is many


@pytest.mark.parametrize("name", ["AGNN", "GAT"])
def test_attention_counts_weights_and_survives_huge_scores(name):
    network = NETWORKS[name](1, np.random.default_rng(0))
    (layer,) = network.eval().layers
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter *= 1e4 if parameter is not getattr(layer, "weight", None) else 1
    operator = nn.SparseMatrix.from_scipy(sp.csr_array([[2, 1, 0], [0, 1, 1]], dtype="f"), CPU)
    states, seen = torch.eye(6)[[0, 0, 1]], []
    operator.with_values = lambda values: seen.append(values.detach()) or operator
    layer(states, operator, *[nn.Dropout()] * (name == "GAT"))
    assert_close(seen[0][:2], torch.tensor([2 / 3, 1 / 3]))
    assert_close(seen[0][2:].sort().values, torch.tensor([0.0, 1]))


@pytest.mark.parametrize("directed", [False, True])
def test_the_sparse_diffusion_tends_to_the_exact_one(directed, monkeypatch):
    graph = random_graph(np.random.default_rng(0), directed, density=0.06)
    exact = 0.2 * np.linalg.inv(np.eye(30) - 0.8 * graph.normalized.toarray())
    moved = np.abs(nn.sparse_diffusion(graph, 0.2) - exact).sum() / 2
    assert moved < 0.15 * exact.sum()
    for name in ("_SMALLEST_PUSH", "_SMALLEST_ENTRY"):
        monkeypatch.setattr(f"skgraph_al.nn._diffusion.{name}", 1e-8)
    monkeypatch.setattr("skgraph_al.nn._diffusion._BLOCK_ROWS", 7)
    assert_allclose(nn.sparse_diffusion(graph, 0.2).toarray(), exact, atol=1e-5)


def test_the_diffusion_of_a_hub_stays_sparse():
    star = sp.coo_array((np.ones(2999), ([0] * 2999, np.arange(1, 3000))), (3000, 3000))
    assert nn.sparse_diffusion(read_graph(star), 0.2).nnz < 5 * 3000


@pytest.mark.parametrize("layout", ["dense", "sparse", "sparse with a hub"])
def test_the_contrastive_loss_matches_its_dense_formula(layout, monkeypatch):
    monkeypatch.setattr("skgraph_al.nn._mvgrl._MOST_SENDERS", 0 if "hub" in layout else 30)
    monkeypatch.setattr("skgraph_al.nn._mvgrl._COLUMNS_AT_ONCE", 3)
    rng = np.random.default_rng(0)
    graph, features = random_graph(rng, False), rng.normal(size=(30, 6)).astype(np.float32)
    model, nodes, shuffle = nn.MVGRL(6, 8, 0.2, rng), np.array([3, 7, 20]), rng.permutation(30)

    def encode(x):
        views = graph.normalized, nn.sparse_diffusion(graph, 0.2)
        weights = (encoder.linear.weight.detach().numpy() for encoder in model.encoders)
        raw = [(view @ x @ weight)[nodes] for view, weight in zip(views, weights, strict=True)]
        return [np.maximum(each, 0.25 * each) for each in raw]

    real, fake = encode(features), encode(features[shuffle])
    keys = [model.discriminator.detach().numpy() @ (1 / (1 + np.exp(-h.mean(0)))) for h in real]
    margins = [sign * h[v] @ keys[1 - v] for sign, h in ((1, real), (-1, fake)) for v in (0, 1)]
    expected = np.logaddexp(0, -np.array(margins)).mean()
    inputs = features if layout == "dense" else sp.csr_array(features)
    assert model.loss(graph, inputs, nodes, shuffle).item() == pytest.approx(expected, rel=1e-4)
    assert_allclose(model.embed(graph, inputs)[nodes], sum(real), atol=1e-5)


@pytest.mark.parametrize("few_entries", [0, 2**20], ids=["sparse", "dense"])
@pytest.mark.parametrize("directed", [False, True])
def test_pagerank_influence_matches_its_recurrence(directed, few_entries, monkeypatch):
    monkeypatch.setattr("skgraph_al.graph._influence._FEW_ENTRIES", few_entries)
    rng = np.random.default_rng(0)
    graph, expected = random_graph(rng, directed, density=0.08), np.eye(30)
    for _ in range(4):
        expected = 0.8 * graph.random_walk @ expected + 0.2 * np.eye(30)
    influence, values = Influence.pagerank(graph, 4, 0.2), rng.random(30)
    nodes = np.array([9, 2, 17])
    assert_allclose(influence.reach(nodes).toarray(), expected[:, nodes].T, atol=1e-6)
    assert_allclose(influence.spread(values), expected @ values, atol=1e-6)
    assert_allclose(influence.collect(values), expected.T @ values, atol=1e-6)
