from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from skgraph_al.graph import (
    Influence,
    adjacency_from_edges,
    adjacency_from_pyg,
    check_adjacency,
    read_graph,
)

WEIGHTED = np.array([[0, 2, 0], [2, 0, 0.5], [0, 0.5, 0]])
weight_matrices = st.integers(1, 7).flatmap(
    lambda n: arrays(
        float, (n, n), elements=st.sampled_from([0, 0, 0, 0.5, 1, 3]), fill=st.nothing()
    )
)


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        np.ndarray.tolist,
        np.triu,
        lambda a: a + 5 * np.eye(3),
        *[
            getattr(sp, f"{kind}_{form}")
            for kind in ("csr", "csc", "coo", "lil", "dok")
            for form in ("matrix", "array")
        ],
        torch.tensor,
        lambda a: torch.tensor(a).to_sparse(),
        nx.from_numpy_array,
        lambda a: nx.DiGraph([(2, 1, {"weight": 0.5}), (1, 0, {"weight": 2})]),
    ],
)
def test_every_form_gives_the_same_graph(convert):
    assert_array_equal(read_graph(convert(WEIGHTED)).adjacency.toarray(), WEIGHTED)


def test_node_ids_order_a_networkx_graph():
    graph = nx.Graph([("c", "b", {"weight": 0.5}), ("b", "a", {"weight": 2})])
    assert_array_equal(read_graph(graph, node_ids=["a", "b", "c"]).adjacency.toarray(), WEIGHTED)
    with pytest.raises(ValueError, match="exactly the nodes"):
        read_graph(graph, node_ids=["a", "b", "x"])


def test_messages_follow_the_direction_of_edges():
    walk = read_graph([[0, 1], [0, 0]], directed=True).random_walk
    assert_allclose(walk.toarray(), [[1, 0], [0.5, 0.5]])


@pytest.mark.parametrize(
    ("adjacency", "cause"),
    [
        (np.ones((3, 2)), "square.*adjacency_from_edges"),
        (SimpleNamespace(), "SimpleNamespace"),
        ([[0, -1], [1, 0]], "negative"),
        ([[0, np.nan], [1, 0]], "NaN"),
        ([[np.inf, 0], [1, 0]], "infinite"),
        ([["a", "b"], ["c", "d"]], "real numbers"),
        (nx.Graph(), "no nodes"),
    ],
)
def test_bad_adjacency_is_named(adjacency, cause):
    with pytest.raises(ValueError, match=cause):
        read_graph(adjacency)


@given(weight_matrices, st.booleans())
def test_operators_match_their_formulas(weights, directed):
    graph = read_graph(weights, directed=directed)
    looped = weights.T.copy() if directed else np.maximum(weights, weights.T)
    np.fill_diagonal(looped, 1)
    degrees = looped.sum(axis=1)
    assert_allclose(graph.random_walk.toarray(), looped / degrees[:, None], rtol=1e-5)
    assert_allclose(graph.normalized.toarray(), looped / np.sqrt(np.outer(degrees, degrees)), 1e-5)


@given(weight_matrices, st.integers(0, 3), st.booleans())
def test_influence_is_a_power_of_the_random_walk(weights, n_hops, directed):
    graph = read_graph(weights, directed=directed)
    influence, nodes = Influence(graph, n_hops), np.arange(len(weights))[::-1]
    dense = np.linalg.matrix_power(graph.random_walk.toarray(), n_hops)
    assert_allclose(influence.spread(nodes), dense @ nodes, rtol=1e-5)
    assert_allclose(influence.collect(nodes), dense.T @ nodes, rtol=1e-5)
    chunks = list(influence.reach_in_chunks(nodes, max_entries=4))
    assert_allclose(sp.vstack(chunks).toarray(), dense.T[nodes], rtol=1e-5)
    assert max(chunk.nnz for chunk in chunks) <= 4 + len(nodes)


def test_edge_lists():
    repeated = [(0, 1), (0, 1), (1, 0), (1, 1)]
    assert_array_equal(adjacency_from_edges(repeated, n_nodes=3).sum(axis=1), [1, 1, 0])
    assert adjacency_from_edges(repeated, weights=[1, 2, 1, 9])[1, 0] == 3
    assert adjacency_from_edges([], n_nodes=2).nnz == 0
    assert adjacency_from_edges([(7, "x")], node_ids=["7", 7, "x"])[1, 2] == 1
    with pytest.raises(ValueError, match=r"unknown node ids: \['z'\]"):
        adjacency_from_edges([("a", "z")], node_ids=["a", "b"])
    with pytest.raises(ValueError, match="n_edges, 2"):
        adjacency_from_edges([(0, 1, 2)])


def test_pyg_data():
    data = SimpleNamespace(
        edge_index=torch.tensor([[0, 1], [1, 2]]), edge_weight=torch.tensor([2, 0.5]), num_nodes=3
    )
    assert_array_equal(adjacency_from_pyg(data).toarray(), WEIGHTED)


def test_input_is_not_changed():
    adjacency = sp.csr_array(np.triu(WEIGHTED + 1), dtype=np.float32)
    check_adjacency(adjacency, directed=True).data[:] = 0
    assert_array_equal(adjacency.toarray(), np.triu(WEIGHTED + 1))
