"""GraphMask with sampled neighbours and blocks of messages, against the exact fit."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import skgraph_al as al
from skgraph_al import _memory
from skgraph_al.datasets import make_graph
from skgraph_al.explain import GraphMask, _gates, _large_fields
from skgraph_al.explain._models import freeze


@pytest.fixture
def sampling(monkeypatch):
    monkeypatch.setattr(_large_fields, "_MOST_MESSAGES", 0)
    monkeypatch.setattr(_large_fields, "_GROWTH", 4)


def test_a_sampled_fit_drops_nearly_as_much_within_the_same_bounds(request):
    graph = make_graph(1000, 4, mean_degree=10, degree_exponent=2.5, random_state=0)
    model = al.GCNClassifier(graph.adjacency, graph.features, hidden_size=16, random_state=0)
    model.fit(graph.nodes[:80], graph.labels[:80])
    exact = GraphMask(model, max_iter=80, random_state=0).fit().masked_.summary()
    request.getfixturevalue("sampling")
    masked = GraphMask(model, max_iter=80, random_state=0).fit().masked_
    sampled = masked.summary()
    assert sampled["agreement"] >= 0.97
    assert sampled["divergence"] <= 0.15
    assert sampled["agreement"] > masked.shuffled(random_state=0).summary()["agreement"]
    assert 1 - sampled["kept_fraction"] > 0.6 * (1 - exact["kept_fraction"])


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize(
    "make", [partial(al.AGNNClassifier, directed=True), al.GATClassifier, al.GraphSAGEClassifier]
)
def test_sampled_gates_read_what_they_would_in_the_whole_graph(make, fit):
    model = freeze(fit(make, max_iter=5, random_state=0)).on()
    run = _large_fields.sample_batches(model, np.arange(120), np.random.default_rng(0))[0]
    assert run.n_messages < model.whole.n_messages

    def measures(each):
        return {
            (depth, source, target): row.numpy()
            for depth, (layer, edges) in enumerate(zip(each.layers, each.edges, strict=True))
            for source, target, row in zip(
                *edges[:2], _gates._measures(layer, slice(None)), strict=True
            )
        }

    found, expected = measures(run), measures(model.whole)
    assert_allclose(
        np.hstack([*found.values()]), np.hstack([expected[k] for k in found]), atol=1e-5
    )


@pytest.mark.usefixtures("sampling")
def test_the_tightest_bounds_hold_after_sampling_and_on_a_new_graph(model, papers, toy):
    explainer = GraphMask(
        model, min_agreement=1, validation_fraction=0, max_iter=30, random_state=0
    )
    masked = explainer.fit(papers[:40]).masked_
    assert masked.summary(papers[:40])["agreement"] == 1
    assert explainer.mask(adjacency=toy.adjacency).messages.equals(masked.messages)


def test_scoring_in_blocks_changes_no_decision(explainer, toy, monkeypatch):
    monkeypatch.setattr(_gates, "_FEW_EDGES", 0)
    monkeypatch.setattr(_memory, "_BLOCK_SIZE", 2**13)
    again = explainer.mask(adjacency=toy.adjacency)
    assert_array_equal(again.messages["kept"], explainer.masked_.messages["kept"])


def test_a_graph_that_cannot_fit_is_refused(model, monkeypatch):
    monkeypatch.setattr(_memory, "_SMALL_NEED", 0)
    monkeypatch.setattr(_memory, "memory_left", lambda: 100)
    with pytest.raises(MemoryError, match="messages would need about"):
        GraphMask(model).fit()
