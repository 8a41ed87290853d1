"""The calls that the library is designed around, as users write them."""

import numpy as np
import pytest
import scipy.sparse as sp
from modAL.models import ActiveLearner
from numpy.testing import assert_array_equal
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from skgraph_al import ActiveLearningClassifier, GCNClassifier, GraphActiveLearner
from skgraph_al.datasets import make_graph
from skgraph_al.strategies import IGP, QueryByCommittee, Uncertainty, answer_targets, propose_class

graph = make_graph(200, 3, homophily=0.9, feature_signal=0.5, sparse_features=True, random_state=0)
A, X, y, c, nodes = graph.adjacency, graph.features, graph.labels, 3, graph.nodes
lab, pool = np.arange(40), nodes[40:]
y_semi = np.where(np.arange(200) < 40, y, -1)


@pytest.fixture
def gcn():
    return GCNClassifier(adjacency=A, features=X, classes=np.arange(c), random_state=0)


def test_matrix_form():
    for proba in (
        GCNClassifier(adjacency=A).fit(X, y_semi).predict_proba(X),
        GCNClassifier().fit(X, y_semi, adjacency=A).predict_proba(X),
    ):
        assert (proba.argmax(axis=1) == y).mean() > 0.85


def test_a_pipeline_on_a_grown_graph():
    pipe = make_pipeline(TfidfTransformer(), GCNClassifier(adjacency=A)).fit(X, y_semi)
    X_grown, A_grown = sp.vstack([X, X]), sp.block_diag([A, A])
    assert_array_equal(pipe.predict(X_grown, adjacency=A_grown), np.tile(pipe.predict(X), 2))


def test_node_form_in_model_selection(gcn):
    assert cross_val_score(gcn, nodes[lab], y[lab], n_jobs=2).mean() > 0.85
    search = GridSearchCV(gcn, {"hidden_size": [16, 64]}).fit(nodes[lab], y[lab])
    assert search.score(nodes, y) > 0.85


def test_yes_no_questions_through_modal(gcn):
    learner = ActiveLearner(gcn, IGP(), X_training=nodes[lab], y_training=np.eye(c)[y[lab]])
    _, picked = learner.query(pool, n_instances=5)
    asked = propose_class(learner, picked)
    learner.teach(picked, answer_targets(learner, picked, asked, asked == y[picked[:, 0]]))
    left = gcn.candidates_[picked[:, 0]]
    assert left[np.arange(5), y[picked[:, 0]]].all()
    assert (left.sum(axis=1) < c).all()


def test_ask_and_tell(gcn):
    learner = GraphActiveLearner(gcn, random_state=0)
    learner.teach(nodes[lab], y[lab])
    questions = learner.ask(pool, n_instances=5)
    assert questions.nodes.shape == questions.classes.shape == questions.scores.shape == (5,)
    yes = questions.classes == y[questions.nodes]
    learner.tell(questions.nodes, questions.classes, yes)
    assert_array_equal(learner.predict(questions.nodes) == questions.classes, yes)


def test_grid_search_over_strategies(gcn):
    search = GridSearchCV(
        ActiveLearningClassifier(gcn.set_params(max_iter=20), IGP(), budget=200, n_rounds=3),
        {"strategy": [IGP(), Uncertainty(), QueryByCommittee()]},
        cv=2,
    ).fit(nodes, y)
    assert search.cv_results_["mean_test_score"].min() > 0.85
    assert "strategy__n_hops" in search.estimator.get_params()
