"""The strategies from other papers, against dense versions of their formulas."""

from itertools import combinations

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.cluster import KMeans

from skgraph_al import GCNClassifier
from skgraph_al.graph import read_graph
from skgraph_al.strategies import (
    AGE,
    ALG,
    ANRMAB,
    GRAIN,
    Belief,
    CoreSet,
    DiffusAL,
    FeatProp,
    _balls,
)
from skgraph_al.strategies._age import age_criteria
from skgraph_al.strategies._alg import representativeness
from skgraph_al.strategies._coverage import Coverage
from skgraph_al.strategies._geometry import Geometry
from skgraph_al.strategies._pagerank import pagerank


@pytest.fixture
def model(gcn, toy, known):
    return gcn.fit(known, toy.labels[known])


def smoothed(model):
    operator = model.influence().graph.normalized.toarray().astype(float)
    return operator @ operator @ model.node_features().matrix.toarray()


def two_hops(graph):
    """Row v marks the nodes that v's label reaches."""
    return np.linalg.matrix_power(graph.adjacency.toarray() + np.eye(graph.n_nodes), 2) > 0


def dense_ppr(graph, restart=0.15):
    walk = graph.random_walk.toarray().astype(float)
    return restart * np.linalg.inv(np.eye(graph.n_nodes) - (1 - restart) * walk)


def assert_greedy(picks, scores, score_of, settled, **tolerance):
    """Each pick must have the highest `score_of(node, nodes taken before)`, and report it."""
    taken = list(settled)
    for pick, score in zip(picks, scores, strict=True):
        expected = {node: score_of(node, taken) for node in range(120) if node not in taken}
        assert_allclose([expected[pick], max(expected.values())], score, **tolerance)
        taken.append(pick)


def unlinked(features, n_classes=3):
    """A classifier whose smoothed features are the given ones."""
    no_edges = sp.csr_array((len(features), len(features)))
    return GCNClassifier(no_edges, features, classes=np.arange(n_classes), scale_features=None)


@given(st.integers(0, 1000), st.booleans(), st.booleans())
def test_coverage_takes_the_best_gain(seed, directed, with_balls):
    rng = np.random.default_rng(seed)
    graph = read_graph(rng.random((60, 60)) < 0.03, directed=directed)
    balls = np.eye(60) + with_balls * (rng.random((60, 60)) < 0.02)
    covers, values = two_hops(graph) @ balls > 0, rng.random(60)
    nodes, allowed = np.arange(5, 60), rng.random(55) < 0.8
    coverage = Coverage(graph, nodes, values, sp.csr_array(balls) if with_balls else None)
    coverage.cover(np.array([0]))
    left = values * ~covers[0]
    for _ in range(6):
        pick, gain = coverage.pick(allowed)
        gains = covers[nodes] @ left
        assert allowed[pick]
        assert_allclose([gains[pick], gains[allowed].max()], gain)
        left, allowed[pick] = left * ~covers[nodes[pick]], False


def test_pagerank_is_the_column_sum_of_the_inverse():
    graph = read_graph(np.random.default_rng(0).random((30, 30)) < 0.1, directed=True)
    assert_allclose(pagerank(graph), dense_ppr(graph).sum(axis=0), rtol=0.01)


def test_wide_features_of_low_rank_keep_their_distances(toy):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(120, 10)) @ rng.normal(size=(10, 300))
    model = GCNClassifier(toy.adjacency, features, classes=toy.classes, scale_features=None)
    operator = model.influence().graph.normalized
    points = Geometry.of(Belief(model)).smoothed
    assert points.shape[1] <= 128
    assert_allclose(pdist(points), pdist(operator @ operator @ features), atol=1e-2)


def test_balls_in_split_cells_hold_only_near_points_and_most_of_them(monkeypatch):
    monkeypatch.setattr(_balls, "_CELL_SIZE", 100)
    points = np.random.default_rng(0).random((400, 2))
    found, near = _balls.balls(points, 0.05).toarray(), cdist(points, points) <= 0.05
    assert (found <= near).all()
    assert 0.9 * near.sum() < found.sum() < near.sum()


@pytest.mark.parametrize("variant", ["ball", "nn"])
def test_grain(gcn, toy, variant):
    gcn.fit([0], toy.labels[[0]])
    points, reach = smoothed(gcn), two_hops(gcn.influence().graph)
    largest = _balls.diameter(points)
    assert 0.9 * pdist(points).max() < largest < 1.001 * pdist(points).max()
    lengths = cdist(points, points) / largest
    near = lengths <= 0.25
    assert 1.2 < near.sum(axis=1).mean() <= near.sum(axis=1).max() <= 32

    def objective(nodes):
        reached = reach[nodes].any(axis=0)
        if variant == "ball":
            return near[reached].any(axis=0).sum()
        return reached.sum() + 3 * (1 - lengths[nodes].min(axis=0)).sum()

    def gain(node, taken):
        return objective([*taken, node]) - objective(taken)

    picks, scores = GRAIN(variant, radius=0.25, diversity=3)(gcn, toy.nodes, 5)
    assert_greedy(picks, scores, gain, [0], atol=0.01)


def test_age_criteria(model):
    graph, probabilities = model.influence().graph, model.label_distributions_
    spread = KMeans(3, random_state=0).fit_transform(probabilities).min(axis=1)
    raw = np.stack([entropy(probabilities, axis=1), -spread, dense_ppr(graph).sum(axis=0)]).round(7)
    expected = (raw[:, :, None] > raw[:, None, :]).mean(axis=2)
    assert_allclose(age_criteria(graph, probabilities), expected, atol=1.5 / 120)


def test_age_moves_from_centrality_to_the_model(model, toy):
    criteria = age_criteria(model.influence().graph, model.label_distributions_)

    def mean_gamma(decay):
        picks, scores = AGE(decay, random_state=0)(model, toy.nodes, 80)
        from_model, centrality = criteria[:2, picks].mean(axis=0), criteria[2, picks]
        differ = ~np.isclose(from_model, centrality)
        return np.mean((scores - from_model)[differ] / (centrality - from_model)[differ])

    assert mean_gamma(0.99999) > 0.97
    assert mean_gamma(0) == pytest.approx(0.5, abs=0.1)


def test_age_starts_from_pagerank_alone(gcn):
    criteria = age_criteria(gcn.influence().graph, Belief(gcn).probabilities)
    assert not criteria[:2].any()


def test_anrmab_is_exp4p(model, toy, known):
    budget, weights, reward, taken = 8, np.ones(3), 0.0, list(known)
    least, bonus = np.sqrt(np.log(3) / (3 * budget)), np.sqrt(np.log(102 / 0.1) / (3 * budget))
    hits = []
    for step in range(5):
        pool = np.setdiff1d(np.arange(120), taken)
        criteria = age_criteria(model.influence().graph, model.label_distributions_)
        advice = softmax(20 * criteria[:, pool], axis=1)
        shares = (1 - 3 * least) * weights / weights.sum() + least
        (pick,), (chance,) = ANRMAB(budget, random_state=0)(model, pool)
        assert chance == pytest.approx(shares @ advice[:, pick])

        taken.append(pool[pick])
        labels = toy.labels[taken]
        labels[-1] = (labels[-1] + step % 2) % 3  # so that some picks earn nothing
        model.fit(taken, labels)
        hits.append(model.predict(taken[-1:])[0] == labels[-1])
        reward += hits[-1] / (chance * len(pool)) / budget
        weights *= np.exp(least / 2 * (reward * advice[:, pick] / chance + bonus / shares))
    assert 0 < sum(hits[:-1]) < 4


def test_anrmab_draws_in_proportion_to_its_scores(model, toy):
    pool = toy.nodes[-4:]
    picks, chances = ANRMAB(random_state=0)(model, pool, 4)
    draws = [ANRMAB(random_state=seed)(model, pool)[0][0] for seed in range(120)]
    assert_allclose(np.bincount(draws, minlength=4)[picks] / 120, chances, atol=0.12)


def test_representativeness_is_a_fixed_point_of_pinned_k_means(model, toy, known):
    points = smoothed(model)
    clusters, closeness = representativeness(points, known, toy.labels[known], 3)
    lengths = cdist(points, [points[clusters == k].mean(axis=0) for k in range(3)])
    expected = lengths.argmin(axis=1)
    expected[known] = toy.labels[known]
    assert_array_equal(clusters, expected)
    for k in range(3):
        own = lengths[clusters == k, k]
        assert_allclose(closeness[clusters == k], (own.max() - own) / np.ptp(own), atol=1e-9)


def test_alg_in_its_third_round(gcn, toy):
    rounds, sizes = [], [2, 4, 5]
    for size in sizes:
        taken = list(range(size))
        rounds.append(gcn.fit(taken, toy.labels[taken]).label_distributions_)
        picks, scores = ALG(n_rounds=4)(gcn, toy.nodes, 6)

    alphas = np.cos(np.pi * np.arange(3) / 8)
    predicted = np.tensordot(sizes, rounds, axes=1).argmax(axis=1)
    predicted[taken] = toy.labels[taken]
    change = sum(
        alphas[s] * alphas[t] * np.linalg.norm(rounds[s] - rounds[t], axis=1)
        for s, t in combinations(range(3), 2)
    )
    for k in np.unique(predicted):
        own = change[predicted == k]
        change[predicted == k] = (own - own.min()) / np.ptp(own)
    typical = representativeness(smoothed(gcn), np.array(taken), toy.labels[taken], 3)[1]
    values = alphas[2] * typical + (1 - alphas[2]) * change
    reach = two_hops(gcn.influence().graph)

    def gain(node, taken):
        on_offer = np.unique(np.delete(predicted, taken))
        is_due = predicted[node] == min(on_offer, key=list(predicted[taken]).count)
        return values[reach[node] & ~reach[taken].any(axis=0)].sum() if is_due else -1

    assert_greedy(picks, scores, gain, taken, atol=1e-4)


def test_featprop_finds_the_medoid_of_each_blob_that_has_no_label():
    blobs = np.repeat(np.arange(3), [30, 20, 10])
    features = 50 * np.eye(3)[blobs] + np.random.default_rng(0).normal(size=(60, 3))
    squares = cdist(features, features, "sqeuclidean") * (blobs[:, None] == blobs)
    totals = np.where(blobs == np.arange(3)[:, None], squares.sum(axis=1), np.inf)
    medoids, model = totals.argmin(axis=1), unlinked(features)

    picks, sizes = FeatProp(random_state=0)(model, np.arange(60), 3)
    assert_array_equal(picks, medoids)
    assert_array_equal(sizes, [30, 20, 10])
    model.set_params(max_iter=1).fit([0], [0])
    assert_array_equal(FeatProp(random_state=0)(model, np.arange(60), 2)[0], medoids[1:])


def test_coreset(model, toy, known):
    lengths = cdist(model.embed(), model.embed())
    picks, scores = CoreSet()(model, toy.nodes, 6)
    assert_greedy(picks, scores, lambda node, taken: lengths[node, taken].min(), known, atol=1e-4)


def test_diffusal(model, toy, known):
    ppr = dense_ppr(model.influence().graph)
    clusters = KMeans(3, random_state=0).fit_predict(ppr @ model.node_features().matrix.toarray())
    worth = entropy(model.label_distributions_, base=2, axis=1) * ppr.sum(axis=0)

    def score(node, taken):
        return worth[node] * np.mean(clusters[taken] != clusters[node])

    assert_greedy(*DiffusAL()(model, toy.nodes, 6), score, known, rtol=0.01)


def test_diffusal_starts_at_the_centres():
    features = np.array([[0.0], [1], [2], [50], [51], [52], [90], [91], [92]])
    assert set(DiffusAL()(unlinked(features), np.arange(9), 3)[0]) == {1, 4, 7}


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [
        (AGE(decay=1), "decay"),
        (ANRMAB(budget=0), "budget"),
        (ALG(n_rounds=0), "n_rounds"),
        (GRAIN("sphere"), "variant"),
        (GRAIN(radius=-1), "radius"),
        (GRAIN(diversity=np.nan), "diversity"),
        (DiffusAL(restart=0), "restart"),
    ],
)
def test_bad_parameters(gcn, toy, strategy, cause):
    with pytest.raises(ValueError, match=cause):
        strategy(gcn, toy.nodes)
