import sys
from collections import Counter

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgraph_al import GCNClassifier
from skgraph_al.explain import GraphMask

masks = st.tuples(st.integers(0, 2**32), st.floats(0, 1))


def remask(explainer, seed, share):
    size = len(explainer.masked_.messages)
    return explainer.masked_.with_kept(np.random.default_rng(seed).random(size) < share)


@given(masks, st.integers(0, 119))
def test_an_explanation_holds_every_message_that_its_node_depends_on(explainer, mask, number):
    masked, node = remask(explainer, *mask), f"p{number}"
    explanation = masked.explain(node)
    listed = {(k, *edge) for k, edges in enumerate(explanation.layers) for edge in edges}
    rows = masked.messages[["layer", "source", "target"]].itertuples(index=False)
    only_these = masked.with_kept([tuple(row) in listed for row in rows])
    assert_array_equal(only_these.predict_proba([node]), masked.predict_proba([node]))
    assert_array_equal(explanation.probabilities["masked"], masked.predict_proba([node])[0])
    assert explanation.n_messages == masked.summary([node])["n_messages"]


@given(masks, st.integers(0, 119))
def test_paths_are_the_walks_of_the_pruned_graphs(explainer, mask, number):
    masked, node = remask(explainer, *mask), f"p{number}"
    first, second = (each.toarray() + np.eye(120) for each in masked.adjacencies)
    walks = first @ second[:, number] - np.eye(120)[number]
    explanation = masked.explain(node)
    paths = explanation.paths(limit=None)
    assert Counter(paths["start"]) == {f"p{k}": walks[k] for k in np.flatnonzero(walks)}
    assert explanation.n_paths == len(paths)
    assert explanation.paths(limit=2).values.tolist() == paths.values.tolist()[:2]
    for layer, edges in enumerate(explanation.layers):
        assert {
            (path[layer], path[layer + 1])
            for path in paths.values
            if path[layer] != path[layer + 1]
        } == set(edges)


def test_a_dropped_message_is_zero_without_baselines(explainer, model, toy):
    masked = explainer.masked_.with_kept(explainer.masked_.messages["kept"], use_baselines=False)
    operator, states = model._data.graph.normalized.toarray(), model._data.features.matrix
    for layer, kept in zip(model.network_.layers, masked.adjacencies, strict=True):
        weight, bias = (each.detach().numpy() for each in layer.parameters())
        logits = (operator * (kept.T.toarray() + np.eye(120))) @ (states @ weight) + bias
        states = np.maximum(logits, 0)
    expected = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    assert_allclose(masked.predict_proba(), expected, atol=1e-5)


def test_pruned_adjacencies_keep_direction_and_weight(fit, toy):
    upper = sp.csr_array(sp.triu(toy.adjacency))
    upper.data = np.random.default_rng(0).uniform(1, 3, upper.nnz).astype(np.float32)
    model = fit(GCNClassifier, adjacency=upper, directed=True, max_iter=20, random_state=0)
    explainer = GraphMask(model, max_iter=30, random_state=0).fit()
    for pruned, share in zip(explainer.masked_.adjacencies, explainer.kept_fraction_, strict=True):
        assert_array_equal(pruned.data, upper[pruned.nonzero()])
        assert pruned.nnz / upper.nnz == share


def test_kept_share_by_class_pair(explainer, topics, toy):
    masked = explainer.masked_
    row = masked.kept_by_class_pair(topics).loc[0, "art", "biology"]
    block = np.ix_(topics == "art", topics == "biology")
    kept, total = masked.adjacencies[0][block].nnz, toy.adjacency[block].nnz
    assert row.tolist() == [total, kept, kept / total]
    by_layer = masked.kept_by_class_pair().groupby("layer").sum()
    assert_allclose(by_layer["n_kept"] / by_layer["n_messages"], explainer.kept_fraction_)


def test_networkx(explainer, model, monkeypatch):
    pytest.importorskip("networkx")
    explanation = explainer.explain("p7")
    graph = explanation.to_networkx()
    edges = [[layer, source, target] for source, target, layer in graph.edges(data="layer")]
    assert sorted(edges) == sorted(explanation.edges.values.tolist()) != []
    assert [each for _, each in graph.nodes(data="prediction")] == list(model.predict(list(graph)))
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(ImportError, match="pip install networkx"):
        explanation.to_networkx()


def test_a_changed_prediction_is_flagged(explainer, model, papers):
    bare = remask(explainer, 0, 0)
    node = papers[bare.predict(papers) != model.predict(papers)][0]
    explanation = bare.explain(node)
    assert not explanation.is_faithful
    assert explanation.prediction == model.predict([node])[0]
    assert f"and {explanation.masked_prediction!r} with 0 of" in repr(explanation)


def test_bad_arguments_are_named(explainer):
    masked = explainer.masked_
    with pytest.raises(ValueError, match="one bool for each"):
        masked.with_kept(np.ones(len(masked.messages)))
    with pytest.raises(ValueError, match="each of the 120 nodes"):
        masked.kept_by_class_pair(["art"])
    with pytest.raises(ValueError, match="no types"):
        masked.kept_by_edge_type()
