"""With the same weights, each network has PyTorch Geometric's outputs and gradients."""

import warnings

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.nn.functional import elu
from torch.testing import assert_close

from skgraph_al import nn
from skgraph_al.graph import read_graph

with warnings.catch_warnings(action="ignore"):  # PyG uses parts of torch that are deprecated
    pyg = pytest.importorskip("torch_geometric.nn")


def call(layer, weights, *inputs):
    """Run a PyG layer on our own parameters, so that gradients reach them."""
    assert set(weights) == set(dict(layer.named_parameters()))
    return torch.func.functional_call(layer, weights, inputs)


def gcn(ours, x, edges, weights):
    for depth, layer in enumerate(ours.layers):
        x = x.relu() if depth and ours.activation else x
        own = {"lin.weight": layer.weight.T, "bias": layer.bias}
        x = call(pyg.GCNConv(*layer.weight.shape), own, x, edges, weights)
    return x


def sgc(ours, x, edges, weights):
    own = {"lin.weight": ours.linear.weight.T, "lin.bias": ours.linear.bias}
    return call(pyg.SGConv(6, 3, K=3), own, x, edges, weights)


def appnp(ours, x, edges, weights):
    first, last = ours.layers
    logits = (x @ first.weight + first.bias).relu() @ last.weight + last.bias
    return pyg.APPNP(K=4, alpha=0.2)(logits, edges, weights)


def agnn(ours, x, edges, _):
    x = (x @ ours.first.weight + ours.first.bias).relu()
    for beta in [torch.zeros(())] + [layer.beta for layer in ours.layers]:
        x = call(pyg.AGNNConv(), {"beta": beta[None]}, x, edges)
    return x @ ours.last.weight + ours.last.bias


def sage(ours, x, edges, _):
    for depth, layer in enumerate(ours.layers):
        kept, sent = layer.weight.chunk(2, dim=1)
        own = {"lin_r.weight": kept.T, "lin_l.weight": sent.T, "lin_l.bias": layer.bias}
        x = call(pyg.SAGEConv(*kept.shape), own, x.relu() if depth else x, edges)
    return x


def gat(ours, x, edges, _):
    for depth, layer in enumerate(ours.layers):
        n_heads, width = layer.source.shape
        own = {"lin.weight": layer.weight.T, "bias": layer.bias}
        own |= {"att_src": layer.source[None], "att_dst": layer.target[None]}
        x = call(pyg.GATConv(x.shape[1], width, n_heads), own, elu(x) if depth else x, edges)
    return x


# Ours, PyG's, and whether PyG's takes edge weights.
PAIRS = {
    "GCN": (lambda rng: nn.GCN([6, 5, 3], rng), gcn, True),
    "GLN": (lambda rng: nn.GCN([6, 5, 3], rng, linear=True), gcn, True),
    "SGC": (lambda rng: nn.SGC(6, 3, 3, rng), sgc, True),
    "APPNP": (lambda rng: nn.APPNP([6, 20, 3], 4, 0.2, rng), appnp, True),
    "AGNN": (lambda rng: nn.AGNN(6, 20, 3, 3, True, rng), agnn, False),
    "GraphSAGE": (lambda rng: nn.GraphSAGE([6, 5, 3], rng), sage, False),
    "GAT": (lambda rng: nn.GAT([6, 4, 4, 3], 3, rng), gat, False),
}


@pytest.mark.parametrize("directed", [False, True], ids=["undirected", "directed"])
@pytest.mark.parametrize("name", PAIRS)
def test_outputs_and_gradients_agree(name, directed):
    build, theirs, is_weighted = PAIRS[name]
    rng = np.random.default_rng(0)
    links = rng.random((40, 40)) < 0.05
    links[:2] = links[:, :2] = False  # isolated nodes
    np.fill_diagonal(links, False)
    graph = read_graph(links * (rng.random((40, 40)) if is_weighted else 1), directed=directed)
    features = rng.poisson(0.7, (40, 6)).astype(np.float32)
    network = build(rng)
    parameters = list(network.parameters())
    with torch.no_grad():
        for parameter in parameters:  # biases start at 0 and β at 1, which would hide mistakes
            parameter += torch.tensor(rng.normal(0, 0.3, parameter.shape), dtype=torch.float32)

    edges = graph.adjacency.tocoo()
    inputs = features, np.vstack(edges.coords).astype(np.int64), edges.data
    expected = theirs(network, *map(torch.tensor, inputs))
    ours = network(
        network.field(None, graph, sp.csr_array(features), torch.device("cpu")), nn.Dropout()
    )
    assert_close(ours, expected)
    gradients = (torch.autograd.grad(out.sin().sum(), parameters) for out in (ours, expected))
    assert_close(*gradients, rtol=1e-4, atol=1e-4)
