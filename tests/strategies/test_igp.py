import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy

from skgraph_al import GCNClassifier
from skgraph_al.graph import Influence, NodeIndex, read_features, read_graph
from skgraph_al.labels import Targets
from skgraph_al.strategies import IGP, _published_gain, igp_sampling


class FixedModel:
    """A classifier with given beliefs."""

    def __init__(self, adjacency, probabilities, labelled, rows, n_hops=2, directed=False):
        self._influence = Influence(read_graph(adjacency, directed=directed), n_hops)
        self.classes = self.classes_ = np.arange(probabilities.shape[1])
        self.targets_ = Targets.from_rows(np.array(labelled), np.array(rows, dtype=float))
        self.label_distributions_ = self.targets_.apply(probabilities)

    def node_index(self):
        return NodeIndex(self._influence.graph.n_nodes)

    def node_features(self):
        return read_features("structure", self._influence.graph)

    def influence(self):
        return self._influence


def random_model(seed, n_hops, directed):
    rng = np.random.default_rng(seed)
    adjacency = rng.random((12, 12)) * (rng.random((12, 12)) < 0.15)
    rows = [[1, 0, 0, 0], [0, 0.2, 0.5, 0.3], [0, 1, 1, 0]]
    model = FixedModel(adjacency, rng.dirichlet(np.ones(4), 12), [0, 1, 2], rows, n_hops, directed)
    walk = model.influence().graph.random_walk.toarray().astype(float)
    return model, np.linalg.matrix_power(walk, n_hops)


def dense_published_score(M, Y, q, node):
    def total_entropy(row):
        changed = Y.copy()
        changed[node] = row
        return entropy(M @ changed, base=2, axis=1).sum()

    yes = np.eye(len(q))[q.argmax()]
    no = q * (1 - yes) / (1 - q.max())
    return total_entropy(Y[node]) - q.max() * total_entropy(yes) - (1 - q.max()) * total_entropy(no)


def test_the_published_test_vector():
    path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    model = FixedModel(path, np.tile([0.2, 0.5, 0.3], (3, 1)), [0], [[1, 0, 0]])
    _, scores = igp_sampling(model, [2], variant="published", rescue_starved=False)
    assert scores[0] == pytest.approx(0.1791, abs=5e-5)


@given(st.integers(0, 1000), st.integers(1, 3), st.booleans())
def test_the_published_batch_matches_brute_force(seed, n_hops, directed):
    model, M = random_model(seed, n_hops, directed)
    picks, scores = IGP("published", rescue_starved=False)(model, np.arange(12), 4)
    Y, q, left = np.full((12, 4), 0.25), model.label_distributions_, set(range(1, 12))
    Y[:3] = model.targets_.distributions
    for pick, score in zip(picks, scores, strict=True):
        expected = {node: dense_published_score(M, Y, q[node], node) for node in left}
        assert_allclose([expected[pick], max(expected.values())], score, atol=1e-5)
        Y[pick] = q[pick]
        left.remove(pick)


def test_scoring_in_chunks_changes_nothing(monkeypatch):
    model, _ = random_model(0, 2, False)
    whole = IGP("published")(model, np.arange(12), 5)
    monkeypatch.setattr(_published_gain, "_CHUNK_SIZE", 20)
    assert_allclose(IGP("published")(model, np.arange(12), 5), whole)


def test_a_batch_spreads_over_the_graph():
    cliques = sp.block_diag([np.ones((5, 5))] * 4)
    model = FixedModel(cliques, np.full((20, 2), 0.5), [0], [[1, 0]])
    assert sorted(IGP()(model, np.arange(20), 3)[0] // 5) == [1, 2, 3]


def test_the_degree_filter_slides_past_settled_nodes(gcn, toy):
    by_degree = np.argsort(-toy.adjacency.sum(axis=1), kind="stable")
    gcn.fit(by_degree[:10], toy.labels[by_degree[:10]])
    picks, _ = IGP(max_candidates=4)(gcn, toy.nodes, 4)
    assert set(picks) == set(by_degree[10:14])


def test_the_depth_follows_the_model(toy):
    deep = GCNClassifier(toy.adjacency, toy.features, classes=toy.classes, n_layers=3)
    assert_array_equal(IGP()(deep, toy.nodes, 5), IGP(n_hops=3)(deep, toy.nodes, 5))
    assert not np.array_equal(IGP()(deep, toy.nodes, 5), IGP(n_hops=1)(deep, toy.nodes, 5))
