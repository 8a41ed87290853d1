"""What the strategies from other papers do on large graphs, against the exact results."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from skgraph_al import GCNClassifier, _clusters
from skgraph_al.datasets import make_graph
from skgraph_al.graph import read_graph
from skgraph_al.strategies import ALG, GRAIN, Belief, _coverage, _frontier, _grain
from skgraph_al.strategies._geometry import Geometry
from skgraph_al.strategies._pagerank import diffuse


@pytest.fixture(scope="module")
def hubs():
    graph = make_graph(2000, 4, n_features=16, mean_degree=4, degree_exponent=2.5, random_state=0)
    return GCNClassifier(graph.adjacency, graph.features, classes=graph.classes)


def test_nearest_centres_far_from_the_origin():
    points = (100 + np.random.default_rng(0).normal(size=(500, 8))).astype(np.float32)
    expected = cdist(points, points[:20]).min(axis=1)
    assert_allclose(_clusters.nearest_distances(points, points[:20]), expected, atol=1e-3)


def test_k_means_on_a_sample_is_nearly_as_tight(hubs, monkeypatch):
    points = Geometry.of(Belief(hubs)).smoothed

    def inertia():
        clusters, centres = _clusters.k_means(points, 4)
        return (_clusters.offsets(points, centres, clusters) ** 2).sum()

    exact = inertia()
    monkeypatch.setattr(_clusters, "_SAMPLE_SIZE", 0)
    assert exact != inertia() < 1.05 * exact


@pytest.mark.parametrize("restart", [0.02, 0.15, 0.9])
@pytest.mark.parametrize("directed", [False, True])
def test_diffusion_is_within_a_hundredth_of_the_inverse(restart, directed):
    rng = np.random.default_rng(0)
    graph, values = read_graph(rng.random((80, 80)) < 0.02, directed=directed), rng.random((80, 20))
    exact = restart * np.linalg.solve(np.eye(80) - (1 - restart) * graph.random_walk, values)
    error = diffuse(graph, values.astype(np.float32), restart) - exact
    assert np.linalg.norm(error) < 0.01 * np.linalg.norm(exact - values)


@pytest.mark.parametrize("strategy", [ALG(), GRAIN(), GRAIN("nn")], ids=repr)
def test_shortcuts_of_the_greedy_search_change_no_pick(strategy, hubs, monkeypatch):
    monkeypatch.setattr(_coverage, "_WORK_PER_PICK", 20_000)
    picks, gains = strategy(hubs, np.arange(2000), 10)
    monkeypatch.setattr(_frontier, "_FEW_ENTRIES", 0)
    monkeypatch.setattr(_coverage, "_SHORTLIST", 100)
    quick = strategy(hubs, np.arange(2000), 10)
    assert_array_equal(quick[0], picks)
    assert_allclose(quick[1], gains)


@pytest.mark.parametrize("strategy", [ALG(), GRAIN(), GRAIN("nn")], ids=repr)
def test_a_search_that_runs_out_of_work_covers_nearly_as_much(strategy, hubs, monkeypatch):
    exact = strategy(hubs, np.arange(2000), 20)[1].sum()
    # As much work per node as a graph of 400,000 nodes gets.
    monkeypatch.setattr(_coverage, "_WORK_PER_PICK", 20_000)
    assert strategy(hubs, np.arange(2000), 20)[1].sum() > 0.95 * exact


def test_grain_estimates_its_distance_term_closely(hubs, monkeypatch):
    estimated = GRAIN("nn", diversity=10)(hubs, np.arange(2000), 10)[1].sum()
    monkeypatch.setattr(_grain, "_SAMPLE_SIZE", 2000)
    exact = GRAIN("nn", diversity=10)(hubs, np.arange(2000), 10)[1].sum()
    assert estimated == pytest.approx(exact, rel=0.02)
