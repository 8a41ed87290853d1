"""What every strategy does."""

import pickle
import tracemalloc

import numpy as np
import pytest
from modAL.models import ActiveLearner, Committee
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from skgraph_al import GCNClassifier, strategies
from skgraph_al.graph import adjacency_from_edges
from skgraph_al.strategies import (
    AGE,
    ALG,
    ANRMAB,
    GPA,
    GRAIN,
    IGP,
    CoreSet,
    Degree,
    DiffusAL,
    ExhaustedPoolError,
    FeatProp,
    QueryByCommittee,
    Random,
    Strategy,
    Uncertainty,
    VarianceReduction,
    answer_targets,
    propose_class,
)

# A strategy joins the contract suite by one line here.
STRATEGIES = [
    IGP(),
    IGP("published", max_candidates=10),
    VarianceReduction(),
    Uncertainty(),
    QueryByCommittee(n_members=2, random_state=0),
    Random(random_state=0),
    Degree(),
    AGE(random_state=0),
    ANRMAB(random_state=0),
    GPA(),
    ALG(),
    GRAIN(),
    GRAIN("nn"),
    FeatProp(random_state=0),
    CoreSet(random_state=0),
    DiffusAL(),
]


@pytest.fixture(params=STRATEGIES, ids=repr)
def strategy(request):
    return clone(request.param)


@pytest.fixture(scope="module")
def star():
    """A classifier on a hub with 6,000 leaves, which all reach each other in two hops."""
    leaves = np.arange(1, 6001)
    adjacency = adjacency_from_edges(np.column_stack([0 * leaves, leaves]))
    features = np.random.default_rng(0).normal(size=(6001, 4))
    model = GCNClassifier(adjacency, features, hidden_size=4, max_iter=2, random_state=0)
    return model.fit([1, 2], [0, 1])


def test_every_strategy_is_in_this_suite():
    public = [
        each
        for each in vars(strategies).values()
        if any(each is k for k in Strategy.__subclasses__())
    ]
    assert set(public) == set(map(type, STRATEGIES))


def test_a_star_needs_no_square_array(strategy, star, stock_learner, toy):
    strategy(stock_learner(strategy), toy.nodes)  # imports and GPA's training are not the star's
    pool = np.arange(6001)
    tracemalloc.start()
    try:
        positions = strategy(star, pool, 3)[0]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(set(positions)) == 3
    assert peak < len(pool) ** 2


@pytest.mark.parametrize("n_instances", [1, 2, 15])
def test_returns_distinct_open_nodes_with_scores(strategy, stock_learner, toy, known, n_instances):
    pool = np.vstack([toy.nodes[::-1], toy.nodes])
    positions, scores = strategy(stock_learner(strategy), pool, n_instances)
    assert (positions.dtype.kind, scores.dtype.kind) == ("i", "f")
    assert positions.shape == scores.shape == (n_instances,)
    assert np.isfinite(scores).all()
    assert len(set(pool[positions, 0]) - set(known)) == n_instances


def test_takes_a_learner_an_estimator_or_a_committee(strategy, stock_learner, toy):
    learner = stock_learner(strategy)
    positions, picked = learner.query(toy.nodes, n_instances=2)
    assert_array_equal(picked, toy.nodes[positions])
    assert_array_equal(strategy(learner.estimator, toy.nodes, 2)[0], positions)
    committee = Committee([learner, stock_learner(strategy, random_state=1)], strategy)
    assert committee.query(toy.nodes, n_instances=3)[1].shape == (3, 1)


def test_is_repeatable_and_pickles(strategy, stock_learner, toy):
    learner = stock_learner(strategy)
    twin = pickle.loads(pickle.dumps(learner))
    assert_array_equal(learner.query(toy.nodes, 5)[0], twin.query(toy.nodes, 5)[0])
    assert len(repr(strategy)) < 80


def test_settles_a_pool_from_no_labels_without_a_repeat(strategy, gcn, toy):
    names, ids = np.array(["a", "b", "c"]), np.array([f"n{node}" for node in range(120)])
    truth, pool = dict(zip(ids, names[toy.labels], strict=True)), ids[:12, None]
    learner = ActiveLearner(gcn.set_params(node_ids=ids, classes=names, max_iter=5), strategy)
    questions = []
    while not questions or (learner.estimator.candidates_[:12].sum(axis=1) > 1).any():
        _, picked = learner.query(pool, n_instances=5)
        asked = propose_class(learner, picked)
        questions += zip(picked[:, 0], asked, strict=True)
        assert len(set(questions)) == len(questions) <= 12 * 2
        yes = asked == [truth[node] for node in picked[:, 0]]
        learner.teach(picked, answer_targets(learner, picked, asked, yes))
    assert_array_equal(learner.estimator.transduction_[:12], names[toy.labels[:12]])
    with pytest.raises(ExhaustedPoolError, match="exhausted"):
        learner.query(pool)


@pytest.mark.parametrize(
    ("pool", "n_instances", "cause"),
    [
        (np.empty((0, 1)), 1, "empty"),
        ([500], 1, "unknown node ids"),
        ([np.nan], 1, "NaN"),
        (np.zeros((4, 2), dtype=int), 1, "one column"),
        ([100], 0, "n_instances"),
    ],
)
def test_bad_queries(strategy, gcn, pool, n_instances, cause):
    with pytest.raises(ValueError, match=cause):
        strategy(gcn, pool, n_instances)


def test_insists_on_node_form_and_classes(strategy, gcn, toy):
    for model in (LogisticRegression(), clone(gcn).set_params(features=None)):
        with pytest.raises(ValueError, match="node form"):
            strategy(model, toy.nodes)
    with pytest.raises(ValueError, match="classes="):
        strategy(gcn.set_params(classes=None), toy.nodes)
