import numpy as np
import pytest
from modAL.models import ActiveLearner
from numpy.testing import assert_allclose

from skgraph_al import GraphActiveLearner
from skgraph_al.strategies import IGP, Degree, Random, Uncertainty, answer_targets, propose_class


def test_no_gives_the_normalised_soft_label(stock_learner, toy, known):
    learner, node = stock_learner(IGP(rescue_starved=False)), np.setdiff1d(toy.nodes, known)[:1]
    belief = learner.predict_proba(node)[0] * [1, 0, 1]
    rows = answer_targets(learner, [node[0]] * 2, [1, 1], [False, True])
    assert_allclose(rows, [belief / belief.sum(), [0, 1, 0]])


@pytest.mark.parametrize("strategy", [IGP(), Uncertainty(), Random(), Degree()], ids=repr)
def test_a_class_without_an_example_is_found(gcn, toy, strategy):
    seen = np.flatnonzero(toy.labels < 2)[:20]
    learner = GraphActiveLearner(gcn, strategy, seen, toy.labels[seen], random_state=0)
    assert 2 not in learner.predict(toy.nodes)
    for _ in range(5):
        nodes, classes, _ = learner.ask(toy.nodes, 6)
        learner.tell(nodes, classes, toy.labels[nodes] == classes)
    assert learner.score(toy.nodes[toy.labels == 2], toy.labels[toy.labels == 2]) > 0.6


def test_a_no_leaves_room_for_a_class_without_an_example(gcn, toy):
    seen = np.flatnonzero(toy.labels < 2)[:20]
    unseen = np.flatnonzero(toy.labels == 2)
    gcn.fit(seen, toy.labels[seen])
    rows = answer_targets(gcn, unseen, np.zeros_like(unseen), np.zeros_like(unseen))
    assert rows[:, 2].mean() > 0.5 > gcn.predict_proba(unseen)[:, 2].max()
    assert (propose_class(gcn, np.setdiff1d(toy.nodes, seen)) == 2).mean() > 0.3


def test_first_questions_are_about_several_classes(gcn):
    assert set(propose_class(gcn, np.arange(6))) == {0, 1, 2}


@pytest.mark.parametrize("forgetful", [{"bootstrap": True}, {"only_new": True}], ids=str)
def test_answers_count_even_if_the_model_was_not_fitted_on_them(gcn, toy, forgetful):
    learner = ActiveLearner(gcn, Degree(), X_training=toy.nodes[:50], y_training=toy.labels[:50])
    learner.teach(toy.nodes[50:100], toy.labels[50:100], **forgetful)
    assert learner.query(toy.nodes, n_instances=120)[0].min() == 100


def test_a_settled_node_has_no_question(stock_learner, known):
    with pytest.raises(ValueError, match="settled"):
        propose_class(stock_learner(IGP()), known[:1])
