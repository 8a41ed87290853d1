"""The parts of the method, against closed forms and dense arithmetic."""

from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from skgraph_al import AGNNClassifier, GATClassifier, GraphSAGEClassifier
from skgraph_al.explain._fidelity import Change, lead_shift
from skgraph_al.explain._gates import GateNetwork, expected_l0, is_open, sample_gates
from skgraph_al.explain._models import freeze
from skgraph_al.explain._network_pass import _Gated
from skgraph_al.explain._passes import Gate, reaching
from skgraph_al.explain._training import Gates, Multipliers, Settings, Stage
from skgraph_al.nn import SparseMatrix

SETTINGS = Settings(tolerance=0.1, min_agreement=0.9, learning_rate=0.03, max_iter=1)


def test_hard_concrete_gates_follow_their_distribution():
    assert is_open(torch.tensor([0.33, 0.34])).tolist() == [False, True]
    scores = torch.full((20_000,), 0.5, requires_grad=True)
    gates = sample_gates(scores, np.random.default_rng(0))
    assert set(gates.tolist()) == {0, 1}
    assert gates.mean().item() == pytest.approx(expit(0.5 - np.log(7 / 5) / 3), abs=0.01)
    # The gradient passes straight through exactly where the relaxed gate is above 0.
    (gradient,) = torch.autograd.grad(gates.sum(), scores)
    assert (gradient > 0).sum().item() == pytest.approx(expected_l0(scores).item(), rel=0.02)


@pytest.mark.parametrize("n_heads", [1, 3])
def test_a_closed_gate_sends_the_baseline_with_the_same_weight(toy, n_heads):
    rng, edges = np.random.default_rng(0), toy.adjacency.tocoo()
    shapes = (n_heads, edges.nnz), (120, n_heads, 2), (n_heads, 2)
    weights, states, baseline = (rng.random(shape, dtype=np.float32) for shape in shapes)
    z = rng.random(edges.nnz) < 0.5
    expected = np.zeros_like(states)
    sent = np.where(z[:, None, None], states[edges.col], baseline)
    np.add.at(expected, edges.row, weights.T[:, :, None] * sent)

    gate = Gate(torch.tensor(z).float(), torch.tensor(baseline).ravel())
    operator = _Gated(SparseMatrix.from_scipy(toy.adjacency, torch.device("cpu")), gate)
    product = operator.with_values(torch.tensor(weights).squeeze(0)) @ torch.tensor(states).flatten(
        1
    )
    assert_allclose(product, expected.reshape(120, -1), rtol=1e-5)


@pytest.mark.parametrize(
    "make", [partial(AGNNClassifier, directed=True), GATClassifier, GraphSAGEClassifier]
)
def test_gates_decide_alike_on_a_receptive_field_and_on_the_whole_graph(make, fit):
    model, nodes = freeze(fit(make, max_iter=5, random_state=0)).on(), np.array([3, 50, 99])
    part, whole, rng = model.start(nodes), model.whole, np.random.default_rng(0)
    gates = Gates(GateNetwork(layer, 8, rng) for layer in whole.layers)
    for network, layer in zip(gates, whole.layers, strict=True):
        network.outputs.data[:] = torch.tensor(rng.normal(size=(2, 8)))
        network.bias.data -= network(layer).mean()

    assert gates.measure(part)[1].divergence > 0
    expected = whole.keeping(*gates.decide(whole))[nodes]
    assert_allclose(part.keeping(*gates.decide(part)), expected, atol=1e-5)
    sizes = [mask.sum() for mask in reaching(whole.edges, nodes, 120)]
    assert [len(layer.slots) for layer in part.layers] == sizes


def test_a_stage_trains_only_the_layers_that_have_joined(model):
    run, rng = freeze(model).on().whole, np.random.default_rng(0)
    gates = Gates(GateNetwork(layer, 8, rng) for layer in run.layers)
    assert gates.measure(run) == (sum(len(each.slots) for each in run.layers), Change(0, 1))
    before = [layer.baseline.detach() for layer in gates]
    Stage(gates, 1, rng).step(run, Multipliers(SETTINGS, 120), 0.03)
    assert torch.equal(gates[0].baseline, before[0])
    assert not torch.equal(gates[1].baseline, before[1])


def test_a_multiplier_rises_while_its_bound_is_broken_anywhere():
    multipliers = Multipliers(SETTINGS, 100)
    before = multipliers.values
    multipliers.ascend([Change(0.01, 1), Change(0.2, 0.95)])
    assert_array_equal(np.sign(multipliers.values - before), [1, -1])


def test_divergence_and_agreement():
    original, masked = (
        torch.tensor([[0.8, 0.2], [0.6, 0.4]]),
        torch.tensor([[0.8, 0.2], [0.3, 0.7]]),
    )
    kl = 0.6 * np.log(2) + 0.4 * np.log(4 / 7)
    assert Change.between(original.log(), masked.log()) == pytest.approx((kl / 2, 0.5))


def test_a_close_call_weighs_more_than_a_clear_one_in_either_direction():
    logits = torch.tensor([[0.1, 0], [3, 0], [3, 0]])
    for nudge in (-0.05, 0.05):
        close, clear = logits.clone(), logits.clone()
        close[0, 0] += nudge
        clear[1, 0] += nudge
        assert lead_shift(logits, close) > 100 * lead_shift(logits, clear) > 0
