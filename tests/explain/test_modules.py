"""Users' own torch modules, and the hindsight bias of explainers that fit one node."""

import copy

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from skgraph_al import GCNClassifier, TorchGraphClassifier
from skgraph_al.explain import GraphMask, erasure_search, non_amortized_mask

STAR = [["up", "noise", "up", "down", "up", "up", "noise"]]


@pytest.fixture(scope="module")
def tally_explainer(tally, stars):
    kinds = np.random.default_rng(0).choice(["up", "down", "noise"], (150, 7))
    return GraphMask(tally, random_state=0).fit(np.arange(150), inputs=stars(kinds))


class Weighted(torch.nn.Module):
    """Has what must stay as it is, running statistics, and works on its input in place."""

    def __init__(self, n_features, n_classes):
        super().__init__()
        self.linear = torch.nn.Linear(n_features, n_classes)
        self.norm = torch.nn.BatchNorm1d(n_classes)

    def forward(self, x, edge_index, edge_weight, gate=None):
        states = self.norm(self.linear(x.mul_(2) if gate else 2 * x))
        loops = torch.arange(len(x)).repeat(2, 1)
        edges = torch.cat([edge_index, loops], dim=1)
        messages = states[edges[0]] * torch.cat([edge_weight, torch.ones(len(x))])[:, None]
        if gate is not None:
            messages = gate(messages[:, None], states, edges)[:, 0]
        return torch.zeros_like(states).index_add(0, edges[1], messages)


def test_graphmask_keeps_exactly_the_edge_types_that_the_module_uses(tally_explainer, stars):
    shares = tally_explainer.masked_.kept_by_edge_type().loc[0, "kept_fraction"]
    assert shares.to_dict() == {"down": 1, "noise": 0, "up": 1}
    explanation = tally_explainer.explain("c", inputs=stars(STAR), node_ids=list("cdefghij"))
    assert explanation.edges["source"].tolist() == list("dfghi")
    assert explanation.dropped["type"].tolist() == ["noise", "noise"]


def test_explainers_with_hindsight_leave_out_evidence(tally, stars):
    erased = erasure_search(tally, 0, inputs=stars(STAR))
    assert erased.edges["type"].tolist() == ["up"]
    for use_baselines in (True, False):
        free = non_amortized_mask(
            tally, 0, use_baselines=use_baselines, random_state=0, inputs=stars(STAR)
        )
        assert free.is_faithful
        assert (not use_baselines) <= len(free.edges) < 4


def test_erasure_search_finds_the_smallest_set(fit, papers):
    model = fit(GCNClassifier, max_iter=40, random_state=0)
    masked = GraphMask(model, max_iter=20, random_state=0).fit().masked_
    size = len(masked.messages)
    whole, bare = (masked.with_kept([each] * size, use_baselines=False) for each in (True, False))
    needy = papers[bare.predict(papers) != model.predict(papers)]
    node = min(needy, key=lambda each: whole.explain(each).n_messages)
    found = erasure_search(model, node, max_messages=100)
    assert found.is_faithful
    assert 0 < len(found.edges) <= 2

    slots = masked.messages.reset_index().merge(whole.explain(node).edges)["index"]
    if len(found.edges) == 2:
        for slot in slots:
            single = masked.with_kept(np.arange(size) == slot, use_baselines=False)
            assert not single.explain(node).is_faithful


def test_erasure_search_refuses_a_large_neighbourhood(tally, stars):
    with pytest.raises(ValueError, match=r"17 messages reach node 0.*max_messages=16"):
        erasure_search(tally, 0, inputs=stars([["up"] * 17]))


def test_a_node_with_no_edges_needs_no_message(tally, stars):
    for method in (erasure_search, non_amortized_mask):
        explanation = method(tally, 1, inputs=stars(STAR))
        assert explanation.is_faithful
        assert explanation.n_messages == 0


@pytest.fixture(scope="module")
def model(fit, toy):
    options = {"module": Weighted, "adjacency": 2 * toy.adjacency, "scale_features": None}
    return fit(TorchGraphClassifier, max_iter=30, random_state=0, **options)


def test_a_module_inside_a_classifier(model, toy, papers):
    before = copy.deepcopy(model.module_.state_dict())
    masked = GraphMask(model, max_iter=40, random_state=0).fit().masked_
    assert len(masked.messages) == toy.adjacency.nnz
    assert set(masked.adjacencies[0].data) == {2}
    assert masked.kept_fraction[0] < 0.9
    all_open = masked.with_kept(np.ones(toy.adjacency.nnz, dtype=bool))
    assert_allclose(all_open.predict_proba(papers), model.predict_proba(papers), atol=1e-6)
    torch.testing.assert_close(model.module_.state_dict(), before, rtol=0, atol=0)


def test_a_bare_module_keeps_its_mode_and_its_inputs(model, toy):
    module = copy.deepcopy(model.module_).train()
    x, edges = torch.tensor(toy.features.toarray()).float(), np.stack(toy.adjacency.nonzero())
    inputs = {"x": x.clone(), "edge_index": torch.tensor(edges), "edge_weight": torch.ones(720)}
    GraphMask(module, max_iter=40, random_state=0).fit(inputs=inputs)
    assert module.training
    assert module.norm.num_batches_tracked == model.module_.norm.num_batches_tracked
    assert all(each.requires_grad and each.grad is None for each in module.parameters())
    assert torch.equal(inputs["x"], x)


class Faulty(torch.nn.Module):
    def __init__(self, body):
        super().__init__()
        self.body = body

    def forward(self, x, edge_index, gate=None):
        result = self.body(gate, x, edge_index)
        return result if isinstance(result, torch.Tensor) else x


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda gate, x, edges: x, "never called it"),
        (lambda gate, x, edges: [gate(x, x, edges)], "edge_index must be integers of shape"),
        (lambda gate, x, edges: [gate(x[:2], x[:1], edges)], "outside the 1 rows"),
        (lambda gate, x, edges: [gate(x[:2], x, edges, [1, 2, 3])], "edge_type of shape"),
        (lambda gate, x, edges: gate(x[:2], x, edges), "returned 2 rows of logits"),
        (lambda gate, x, edges: (gate(x[:2], x, edges), x[:, 0])[1], "one logit per node"),
        (lambda gate, x, edges: x[:, :1] + gate(x[:2], x, edges).sum(), "two classes"),
        (lambda gate, x, edges: x / 0 + gate(x[:2], x, edges).sum(), "not all finite"),
        (lambda gate, x, edges: [gate(x[:2], x, edges)], "does not use what gate returns"),
    ],
)
def test_a_break_of_the_protocol_is_named(body, message):
    inputs = {"x": torch.eye(3), "edge_index": torch.tensor([[0, 1], [1, 2]])}
    with pytest.raises(ValueError, match=message):
        GraphMask(Faulty(body)).fit(inputs=inputs)


def test_a_module_needs_a_gate_and_inputs(tally):
    with pytest.raises(TypeError, match=r"Linear\.forward does not take gate="):
        GraphMask(torch.nn.Linear(2, 2)).fit(inputs={})
    with pytest.raises(TypeError, match="needs its graph as inputs="):
        GraphMask(tally).fit()
