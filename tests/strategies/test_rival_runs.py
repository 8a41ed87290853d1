"""The strategies from other papers in whole runs, on awkward graphs, and with their history."""

import gc
import pickle
import weakref

import numpy as np
import pytest
import scipy.sparse as sp
from modAL.models import ActiveLearner
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from skgraph_al import ActiveLearningClassifier, GCNClassifier, GraphActiveLearner, _memory
from skgraph_al.classifiers import DiffusionClassifier
from skgraph_al.graph import adjacency_from_edges
from skgraph_al.strategies import AGE, ALG, ANRMAB, GPA, GRAIN, Belief, CoreSet, DiffusAL, FeatProp
from skgraph_al.strategies._coverage import Coverage
from skgraph_al.strategies._geometry import Geometry

RIVALS = [AGE(), ANRMAB(), GPA(), ALG(), GRAIN(), GRAIN("nn"), FeatProp(), CoreSet(), DiffusAL()]
each_rival = pytest.mark.parametrize("strategy", RIVALS, ids=repr)
with_history = pytest.mark.parametrize("strategy", [ANRMAB(random_state=0), ALG()], ids=repr)


def play(learner, toy, n_rounds):
    """Buy exact labels, and return the scores of the picks."""
    scores = []
    for _ in range(n_rounds):
        _, picked, values = learner.query(toy.nodes, n_instances=2, return_metrics=True)
        learner.teach(picked, toy.labels[picked[:, 0]])
        scores.append(values)
    return np.array(scores)


@pytest.fixture
def quick(gcn):
    return gcn.set_params(max_iter=5, warm_start=False)


def test_grid_search_with_either_oracle(gcn, toy):
    search = GridSearchCV(
        ActiveLearningClassifier(gcn, budget=40, n_rounds=2, random_state=0),
        {"strategy": RIVALS, "oracle": ["exact", "yes_no"]},
        cv=[(np.arange(80), np.arange(80, 120))],
        error_score="raise",
        refit=False,
    ).fit(toy.nodes, toy.labels)
    assert search.cv_results_["mean_test_score"].min() > 0.7


@each_rival
def test_another_classifier_from_no_labels(strategy, toy):
    model = DiffusionClassifier(toy.adjacency, toy.features)
    run = ActiveLearningClassifier(model, strategy, 40, n_initial=0, n_rounds=4, random_state=0)
    assert run.fit(toy.nodes, toy.labels).score(toy.nodes, toy.labels) > 0.7


@each_rival
@pytest.mark.parametrize("n_nodes", [2, 6])
def test_equal_nodes_without_edges_are_all_taken(strategy, n_nodes):
    no_edges = sp.csr_array((n_nodes, n_nodes))
    model = GCNClassifier(no_edges, np.ones((n_nodes, 2)), classes=[0, 1, 2], max_iter=1)
    for n_settled in range(2):
        picks, scores = strategy(model, np.arange(n_nodes), n_nodes)
        assert sorted(picks) == list(range(n_settled, n_nodes))
        assert np.isfinite(scores).all()
        model.fit([0], [0])


@pytest.mark.parametrize(
    "strategy", [ALG(), GRAIN(), GRAIN("nn"), FeatProp(), DiffusAL()], ids=repr
)
def test_each_of_two_stars_gets_a_pick(strategy):
    leaves = np.arange(2, 5000)
    stars = adjacency_from_edges(np.column_stack([leaves % 2, leaves]))
    model = GCNClassifier(stars, np.eye(2)[np.arange(5000) % 2], classes=[0, 1])
    assert set(strategy(model, leaves, 2)[0] % 2) == {0, 1}


@pytest.mark.parametrize("strategy", [ALG(), GPA(), GRAIN(), FeatProp(), DiffusAL()], ids=repr)
def test_work_that_cannot_fit_is_refused(strategy, toy, monkeypatch):
    model = GCNClassifier(3 * toy.adjacency, toy.features, max_iter=1).fit([0, 1], [0, 1])
    monkeypatch.setattr(_memory, "_SMALL_NEED", 0)
    monkeypatch.setattr(_memory, "memory_left", lambda: 100)
    with pytest.raises(MemoryError, match="would need about"):
        strategy(model, toy.nodes)


def test_an_interrupted_query_leaves_no_history(quick, toy, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = vars(quick.fit([0, 1], toy.labels[:2])).copy()
    monkeypatch.setattr(Coverage, "pick", interrupt)
    with pytest.raises(KeyboardInterrupt):
        ALG()(quick, toy.nodes)
    assert vars(quick).keys() == before.keys()


def test_smoothing_is_shared_never_stale_and_freed(toy):
    def points(adjacency):
        return Geometry.of(Belief(GCNClassifier(adjacency, toy.features, classes=[0, 1]))).smoothed

    adjacency = 2 * toy.adjacency
    first = points(adjacency)
    assert points(adjacency) is first
    adjacency.data[:] = 7
    assert not np.allclose(points(adjacency), first)
    reference = weakref.ref(first)
    del adjacency, first
    gc.collect()
    assert reference() is None


@with_history
def test_earlier_rounds_count_but_repeated_queries_do_not(strategy, quick, toy):
    learner = GraphActiveLearner(quick, strategy, [0, 1], toy.labels[:2])
    play(learner, toy, 3)
    scores = strategy(learner, toy.nodes, 3)[1]
    strategy(learner, toy.nodes[:50], 1)
    assert_array_equal(strategy(learner, toy.nodes, 3)[1], scores)
    newcomer = clone(learner).fit(learner.X_training, learner.y_training)
    assert_allclose(newcomer.predict_proba(toy.nodes), learner.predict_proba(toy.nodes))
    assert not np.array_equal(strategy(newcomer, toy.nodes, 3)[1], scores)


@with_history
@pytest.mark.parametrize("kind", [ActiveLearner, GraphActiveLearner])
def test_history_stays_with_its_learner_and_its_run(strategy, kind, quick, toy):
    def start(first):
        return kind(clone(quick), strategy).fit(toy.nodes[first], toy.labels[first])

    expected = play(start([0, 1]), toy, 4)
    learner, other = start([0, 1]), start([2, 3])
    assert_array_equal(play(learner, toy, 2), expected[:2])
    play(other, toy, 3)
    assert_array_equal(play(pickle.loads(pickle.dumps(learner)), toy, 2), expected[2:])
    assert_array_equal(play(learner, toy, 2), expected[2:])
    for used in (learner, other):
        assert_array_equal(play(used.fit(toy.nodes[:2], toy.labels[:2]), toy, 4), expected)


@with_history
def test_history_ends_with_the_graph(strategy, quick, toy):
    for size in (2, 3):
        strategy(quick.fit(toy.nodes[:size], toy.labels[:size]), toy.nodes)
    quick.set_params(adjacency=toy.adjacency[:60, :60], features=toy.features[:60])
    used, new = (each.fit(toy.nodes[:4], toy.labels[:4]) for each in (quick, clone(quick)))
    assert_array_equal(strategy(used, toy.nodes[:60], 3), strategy(new, toy.nodes[:60], 3))


@pytest.mark.parametrize("strategy", [ANRMAB(budget=1), ALG(n_rounds=1)], ids=repr)
def test_a_run_may_be_longer_than_planned(strategy, quick, toy):
    scores = play(GraphActiveLearner(quick, strategy, random_state=0), toy, 5)
    assert (scores >= 0).all()
