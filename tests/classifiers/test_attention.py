import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from skgraph_al import AGNNClassifier
from skgraph_al.datasets import load_npz

IDS = np.array([f"n{node}" for node in range(120)])


@pytest.fixture
def agnn(toy, known):
    model = AGNNClassifier(
        toy.adjacency, toy.features, node_ids=IDS, uniform_first=True, max_iter=30, random_state=0
    )
    return model.fit(IDS[known], toy.labels[known])


def test_attention_is_what_the_model_propagates_with(agnn, toy):
    first = agnn.network_.first
    states = agnn.node_features().matrix @ first.weight.detach().numpy()
    states = np.maximum(states + first.bias.detach().numpy(), 0)
    for beta, attention in zip(agnn.betas_, agnn.attention(), strict=True):
        units = states / np.linalg.norm(states, axis=1, keepdims=True)
        expected = (toy.adjacency.toarray() + np.eye(120)) * np.exp(beta * units @ units.T)
        assert sp.issparse(attention)
        assert_allclose(attention.toarray(), expected / expected.sum(axis=1)[:, None], atol=1e-5)
        states = attention @ states
    assert_allclose(agnn.embed(), states, atol=1e-5)
    assert agnn.betas_[0] == 0
    assert (agnn.betas_[1:] != 1).all()


def test_relevance_follows_its_definition(agnn, toy):
    edges, attention = agnn.edge_relevance(layer=1), agnn.attention()[1]
    assert len(edges) == toy.adjacency.nnz
    assert len(agnn.edge_relevance(self_loops=True)) == toy.adjacency.nnz + 120
    assert edges["relevance"].is_monotonic_decreasing
    targets, sources = (agnn.node_index().positions(edges[end]) for end in ("target", "source"))
    expected = attention[targets, sources] * (toy.adjacency.sum(axis=1)[targets] + 1) - 1
    assert_allclose(edges["relevance"], expected, atol=1e-5)
    assert_allclose(agnn.edge_relevance(layer=0)["relevance"], 0)

    table = agnn.class_relevance(toy.labels, layer=1)
    from_two_to_zero = (toy.labels[sources] == 2) & (toy.labels[targets] == 0)
    assert table.loc[0, 2] == pytest.approx(expected[from_two_to_zero].mean(), abs=1e-5)


def test_unknown_classes_leave_cells_undefined(agnn, toy):
    table = agnn.class_relevance(np.where(toy.labels == 1, -1, toy.labels))
    assert_array_equal(table.isna(), [[0, 1, 0], [1, 1, 1], [0, 1, 0]])
    agnn.set_params(adjacency=sp.csr_array((120, 120))).fit(IDS, toy.labels)
    assert agnn.edge_relevance().empty
    assert agnn.class_relevance().isna().all(axis=None)


def test_bad_input_is_named(agnn):
    with pytest.raises(ValueError, match="layer"):
        agnn.edge_relevance(layer=3)
    with pytest.raises(ValueError, match="all 120 nodes"):
        agnn.class_relevance([0, 1])
    with pytest.raises(NotFittedError):
        AGNNClassifier().class_relevance()


def test_the_heat_map_shows_the_table(agnn, toy):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    from skgraph_al.plotting import plot_class_relevance

    table = agnn.class_relevance(np.where(toy.labels == 1, -1, toy.labels))
    ax = plot_class_relevance(table, figure.subplots())
    assert_array_equal(ax.images[0].get_array().filled(np.nan), table)
    assert (len(ax.texts), ax.texts[1].get_text()) == (4, f"{table.loc[0, 2]:.2f}")
    with pytest.raises(ValueError, match="class_relevance"):
        plot_class_relevance(agnn)


def test_on_cora_relevance_is_higher_within_a_class(data_dir):
    cora = load_npz(data_dir / "cora.npz")
    agnn = AGNNClassifier(cora.adjacency, cora.features, random_state=0)
    table = agnn.fit(cora.train, cora.labels[cora.train]).class_relevance(cora.labels)
    assert (np.diag(table) > table.mean(axis=1)).all()
    edges = agnn.edge_relevance()
    is_within = cora.labels[edges["source"]] == cora.labels[edges["target"]]
    assert is_within[:100].mean() > is_within[-100:].mean() + 0.1
