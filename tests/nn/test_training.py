import copy

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from torch.testing import assert_close

from skgraph_al.graph import read_graph
from skgraph_al.nn import GCN, Dropout, ReceptiveField, SoftLabelLoss, SparseMatrix, train

CPU = torch.device("cpu")


def dense_gcn(network, graph, features):
    operator, states = torch.tensor(graph.normalized.toarray()), torch.tensor(features.toarray())
    for depth, layer in enumerate(network.layers):
        states = operator @ (states.relu() if depth else states) @ layer.weight + layer.bias
    return states


@given(st.integers(0, 1000), st.integers(1, 3), st.booleans(), st.booleans())
def test_the_receptive_field_is_exact(seed, depth, directed, sparse):
    rng = np.random.default_rng(seed)
    graph = read_graph(rng.random((30, 30)) * (rng.random((30, 30)) < 0.04), directed=directed)
    features = sp.csr_array(rng.poisson(0.3, (30, 6)), dtype=np.float32)
    network, nodes = GCN([6, *[5] * depth], rng), rng.choice(30, 4, replace=False)
    field = ReceptiveField.of(
        nodes, network, graph, features if sparse else features.toarray(), CPU
    )

    ours, whole = network(field, Dropout()), dense_gcn(network, graph, features)[nodes]
    assert_close(ours, whole)
    parameters = list(network.parameters())
    assert_close(*(torch.autograd.grad(out.sin().sum(), parameters) for out in (ours, whole)))


def test_the_loss_matches_its_formula():
    p = np.array([[0.5, 0.3, 0.2]] * 3)
    targets = np.array([[1, 0, 0], [0, 0.7, 0.3], [0, 1, 1]])
    loss = SoftLabelLoss(targets, np.array([False, False, True]), np.array([1.0, 2, 3]), CPU)
    terms = [-np.log(0.5), 0.7 * np.log(0.7 / 0.3) + 0.3 * np.log(0.3 / 0.2), -np.log(0.3 + 0.2)]
    value = loss(torch.tensor(np.log(p), dtype=torch.float32)).item() - loss.offset
    assert value == pytest.approx(np.average(terms, weights=[1, 2, 3]), rel=1e-5)


def test_the_loop_is_adam_with_the_last_weights_averaged(toy, known):
    graph, labels = read_graph(toy.adjacency), toy.labels[known]
    ours = GCN([toy.features.shape[1], 8, 3], np.random.default_rng(0))
    reference, history, losses = copy.deepcopy(ours), [], []
    optimizer = torch.optim.Adam(reference.parameters(), lr=0.01, weight_decay=0.01)
    for _ in range(10):
        optimizer.zero_grad()
        logits = dense_gcn(reference, graph, toy.features)[known]
        losses.append(torch.nn.functional.cross_entropy(logits, torch.tensor(labels)))
        losses[-1].backward()
        optimizer.step()
        history.append(reference.layers[1].weight.detach().clone())

    curve = train(
        ours,
        ReceptiveField.of(known, ours, graph, toy.features, CPU),
        SoftLabelLoss(np.eye(3)[labels], np.zeros(18, dtype=bool), np.ones(18), CPU),
        Dropout(),
        learning_rate=0.01,
        weight_decay=0.01,
        max_iter=10,
        tol=None,
    )
    assert_allclose(curve, [loss.item() for loss in losses], rtol=1e-4)
    assert_close(ours.layers[1].weight.detach(), torch.stack(history).mean(dim=0))


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.85])
def test_dropout_keeps_the_mean(rate):
    dropout = Dropout(rate, np.random.default_rng(0))
    matrix = SparseMatrix.from_scipy(sp.eye_array(100_000, format="csr", dtype=np.float32), CPU)
    for values in (dropout(torch.ones(1000, 100)), dropout(matrix).values):
        assert (values == 0).float().mean() == pytest.approx(rate, abs=0.01)
        assert values.mean() == pytest.approx(1, abs=0.03)
    assert (matrix.values == 1).all()
