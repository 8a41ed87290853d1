import copy
from contextlib import nullcontext

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from torch.testing import assert_close

from skgraph_al.graph import read_graph
from skgraph_al.nn import GCN, Adam, Dropout, Fields, SoftLabelLoss, SparseMatrix, train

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
    field = network.field(nodes, graph, features if sparse else features.toarray(), CPU)

    ours, whole = network(field, Dropout()), dense_gcn(network, graph, features)[nodes]
    assert_close(ours, whole)
    parameters = list(network.parameters())
    assert_close(*(torch.autograd.grad(out.sin().sum(), parameters) for out in (ours, whole)))


def test_the_loss_matches_its_formula():
    p = np.array([[0.5, 0.3, 0.2]] * 3)
    targets = np.array([[1, 0, 0], [0, 0.7, 0.3], [0, 1, 1]])
    loss = SoftLabelLoss(targets, np.array([False, False, True]), np.array([1.0, 2, 3]), CPU)
    terms = [-np.log(0.5), 0.7 * np.log(0.7 / 0.3) + 0.3 * np.log(0.3 / 0.2), -np.log(0.3 + 0.2)]
    value = loss(torch.tensor(np.log(p), dtype=torch.float32)).item() - loss.offset.item()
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

    loss = SoftLabelLoss(np.eye(3)[labels], np.zeros(18, dtype=bool), np.ones(18), CPU)
    curve = train(
        ours,
        Fields(ours, known, graph, toy.features, CPU, None, False, np.random.default_rng(0)),
        loss,
        Dropout(),
        learning_rate=0.01,
        weight_decay=0.01,
        max_iter=10,
        tol=None,
        window=10,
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


def test_dropout_masks_are_independent_between_calls_and_between_entries():
    dropout, masks = Dropout(0.3, np.random.default_rng(0)), []
    for _ in range(200):
        masks.append(dropout(torch.ones(20, 100)).view(-1).numpy() > 0)
        dropout(torch.ones(7))  # another layer, of another size
    masks = np.array(masks)
    assert np.abs(masks.mean(axis=0) - 0.7).max() < 0.15
    for variables in (masks, masks.T[:100]):
        correlations = np.corrcoef(variables)[np.triu_indices(len(variables), 1)]
        assert np.abs(correlations).mean() < 1 / np.sqrt(variables.shape[1])


def test_a_transposed_product_follows_new_values():
    rng = np.random.default_rng(0)
    matrix = sp.csr_array(rng.poisson(1, (4, 5)), dtype=np.float32)
    first, dense = SparseMatrix.from_scipy(matrix, CPU), torch.ones(5, 1, requires_grad=True)
    for each, scale in ((first, 1), (first.with_values(2 * first.values), 2), (first, 1)):
        (gradient,) = torch.autograd.grad((each @ dense).sum(), dense)
        assert_allclose(gradient[:, 0], scale * matrix.sum(axis=0))


@pytest.mark.parametrize("weight_decay", [0, 0.1])
def test_adam_is_torchs(weight_decay):
    rng = np.random.default_rng(0)

    def draw():
        return [torch.tensor(rng.normal(size=s), dtype=torch.float32) for s in ((9, 5), (5,), ())]

    ours = [each.requires_grad_() for each in draw()]
    theirs = copy.deepcopy(ours)
    adam = Adam(ours, 0.05, weight_decay)
    reference = torch.optim.Adam(theirs, lr=0.05, weight_decay=weight_decay, foreach=False)
    for _ in range(30):
        gradients = draw()
        gradients[0] = gradients[0].T.contiguous().T
        adam.step(tuple(gradients))
        for parameter, gradient in zip(theirs, gradients, strict=True):
            parameter.grad = gradient.contiguous()
        reference.step()
    assert_close(ours, theirs)


@pytest.mark.parametrize("diverges", [False, True])
def test_a_small_fit_takes_one_thread_and_gives_the_rest_back(gcn, diverges, monkeypatch, request):
    usual, seen, step = torch.get_num_threads(), set(), Adam.step
    request.addfinalizer(lambda: torch.set_num_threads(usual))
    monkeypatch.setattr(
        Adam, "step", lambda *args: seen.add(torch.get_num_threads()) or step(*args)
    )
    torch.set_num_threads(2)
    with pytest.raises(ValueError, match="diverged") if diverges else nullcontext():
        gcn.set_params(learning_rate=1e30 if diverges else 0.01).fit([0, 1], [0, 1])
    assert (seen, torch.get_num_threads()) == ({1}, 2)
