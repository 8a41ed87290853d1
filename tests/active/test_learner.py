import pickle

import modAL.uncertainty
import numpy as np
import pandas as pd
import pytest
from modAL.models import Committee
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skgraph_al import DiffusionClassifier, GraphActiveLearner
from skgraph_al.labels import ConflictWarning
from skgraph_al.strategies import IGP, Random


@pytest.fixture
def learner(gcn, toy, known):
    return GraphActiveLearner(gcn, X_training=known, y_training=toy.labels[known])


@pytest.fixture
def node(toy, known):
    """An unlabelled node of class 0."""
    return np.setdiff1d(np.flatnonzero(toy.labels == 0), known)[0]


def test_predictions_never_contradict_an_answer(learner, node):
    learner.tell(node, 0, False)
    assert learner.predict_proba([node])[0, 0] == 0
    assert learner.ask([node]).classes[0] != 0
    learner.tell([node], [1], [False])
    assert learner.predict([node]) == [2]


def test_a_contradiction_is_kept_as_a_vote_and_not_asked_again(learner, node):
    learner.tell([node], [0], [True])
    with pytest.warns(ConflictWarning):
        learner.tell([node], [0], [False])
    assert learner.predict_proba([node])[0, 0] == pytest.approx(0.5)
    with pytest.raises(ValueError, match="exhausted"):
        learner.ask([node])


def test_frames_text_and_all_kinds_of_label_mix(gcn):
    ids = [f"n{node}" for node in range(120)]
    learner = GraphActiveLearner(gcn.set_params(node_ids=ids, classes=None))
    learner.teach(pd.DataFrame({"id": ["n0", "n1"]}), pd.Series(["dog", "cat"]))
    learner.teach(["n2"], [[0.2, 0.8]])
    learner.teach([["n3"]], ["ant"])
    learner.tell(["n4"], ["dog"], [1])
    assert learner.predict(["n0", "n1", "n3", "n4"]).tolist() == ["dog", "cat", "ant", "dog"]
    assert learner.estimator.candidates_[2].tolist() == [False, True, True]
    questions = learner.ask(pd.DataFrame({"id": ids}, index=range(500, 620)), 2)
    assert set(questions.nodes) < set(ids)
    assert set(questions.classes) <= {"ant", "cat", "dog"}


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("teach", ([500], [0]), "unknown node ids"),
        ("teach", ([100], [7]), "unknown class 7"),
        ("teach", ([100, 101], [0]), "2 rows but y has 1"),
        ("teach", ([100], [[0.5, 0.1, 0]]), "Row 0"),
        ("teach", ([100], [np.nan]), "NaN"),
        ("teach", ([100], [0], True), "bootstrap"),
        ("fit", ([500], [0]), "unknown node ids"),
        ("tell", ([100], [0], ["no"]), "True or False"),
        ("tell", ([100], [0], [0.5]), "True or False"),
        ("tell", ([100], [0, 1], [True]), "1 nodes, 2 classes"),
        ("ask", ([],), "empty"),
    ],
)
def test_bad_input_leaves_the_learner_as_it_was(learner, method, arguments, cause):
    before = pickle.dumps((learner.X_training, learner.y_training, learner.estimator.transduction_))
    with pytest.raises(ValueError, match=cause):
        getattr(learner, method)(*arguments)
    after = pickle.dumps((learner.X_training, learner.y_training, learner.estimator.transduction_))
    assert after == before


def test_ctrl_c_gets_through_and_loses_nothing(learner, toy, node, monkeypatch):
    calls = []

    def interrupt(*args, **kwargs):
        calls.append(1)
        raise KeyboardInterrupt

    learner.query_strategy = interrupt
    with pytest.raises(KeyboardInterrupt):
        learner.query(toy.nodes)
    assert len(calls) == 1
    monkeypatch.setattr("skgraph_al.classifiers._network.train", interrupt)
    with pytest.raises(KeyboardInterrupt):
        learner.tell([node], [0], [True])
    assert len(learner.X_training) == len(learner.y_training) == 18
    assert learner.estimator.candidates_[node].all()


def test_behaves_as_an_estimator(learner, gcn, toy):
    assert repr(learner).startswith("GraphActiveLearner(")
    assert isinstance(learner.get_params()["query_strategy"], IGP)
    assert not hasattr(gcn, "classes_")
    with pytest.raises(NotFittedError):
        clone(learner).predict(toy.nodes)
    loaded = pickle.loads(pickle.dumps(learner))
    assert_array_equal(loaded.ask(toy.nodes, 3), learner.ask(toy.nodes, 3))
    assert len(learner.fit([0, 1], [0, 1]).estimator.targets_.nodes) == 2


def test_one_seed_repeats_a_run(gcn, toy):
    def play(seed):
        learner = GraphActiveLearner(gcn.set_params(random_state=None), Random(), random_state=seed)
        nodes, classes, _ = learner.ask(toy.nodes, 9)
        learner.tell(nodes, classes, toy.labels[nodes] == classes)
        return learner.predict_proba(toy.nodes)

    assert_array_equal(play(1), play(1))
    assert not np.array_equal(play(1), play(2))


@pytest.mark.parametrize(
    "strategy",
    [modAL.uncertainty.margin_sampling, lambda learner, X, n_instances: np.arange(n_instances)],
    ids=["modAL's", "positions only"],
)
def test_other_strategies_skip_settled_nodes_too(learner, toy, known, strategy):
    learner.set_params(query_strategy=strategy)
    assert len(learner.ask(toy.nodes, 2).nodes) == 2
    assert set(learner.ask(toy.nodes, 120).nodes) == set(range(120)) - set(known)


@pytest.mark.parametrize("labels", [["b", "b", "a", "c"], [0, 0, 2, 1]])
def test_the_first_labels_may_all_have_one_class(toy, labels):
    learner = GraphActiveLearner(DiffusionClassifier(toy.adjacency, toy.features))
    for node, label in enumerate(labels):
        learner.teach([node], [label])
        assert learner.predict(np.arange(node + 1)).tolist() == labels[: node + 1]


def test_another_estimator_learns_the_earlier_answers(learner, toy, known, node):
    learner.set_params(estimator=DiffusionClassifier(toy.adjacency, toy.features))
    learner.teach([node], [0])
    assert_array_equal(learner.estimator.targets_.nodes, np.sort([*known, node]))


def test_bad_settings_are_refused_before_anyone_is_asked(gcn):
    for strategy in ("igp", IGP):
        with pytest.raises(ValueError, match=r"such as IGP\(\)"):
            GraphActiveLearner(gcn, strategy)
    with pytest.raises(ValueError, match="node form"):
        GraphActiveLearner(DiffusionClassifier)
    with pytest.raises(ValueError, match="error_rate"):
        GraphActiveLearner(gcn.set_params(error_rate=0.7))


@pytest.fixture
def committee(toy):
    model = DiffusionClassifier(toy.adjacency, toy.features)
    members = [GraphActiveLearner(model, None, [0, 1, 2], list("abc"), seed) for seed in (0, 1)]
    return Committee(members, Random())


@pytest.mark.parametrize("options", [{}, {"bootstrap": True}, {"only_new": True}])
def test_members_of_a_committee_keep_every_answer(committee, options):
    committee.teach([3], ["c"], **options)
    committee.teach([4], [[0, 1, 0]], **options)
    with pytest.raises(ValueError, match="unknown node ids"):
        committee.teach([999], ["a"], **options)
    for member in committee:
        assert member.predict(np.arange(5)).tolist() == list("abccb")
        assert len(member.X_training) == len(member.y_training) == 5
    first, second = (member.predict_proba([50]) for member in committee)
    assert np.array_equal(first, second) == ("bootstrap" not in options)


def test_a_committee_skips_what_a_member_could_not_answer(committee):
    committee.learner_list[1].tell([7, 7, 7], list("abc"), [None] * 3)
    assert committee.query(np.array([7, 8]), n_instances=2)[1].tolist() == [8]
