"""What every classifier does with bad input."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


@pytest.fixture
def y_semi(toy, known):
    return np.where(np.isin(np.arange(120), known), toy.labels, -1)


@pytest.mark.parametrize(
    ("X", "y", "options", "cause"),
    [
        ([0.0, 1.0], [0, 1], {}, "floating"),
        ([True, False], [0, 1], {}, "boolean"),
        ([[0, 1], [2, 3]], [0, 1], {}, "one column"),
        ([0, 120], [0, 1], {}, r"unknown node ids: \[120\]"),
        ([0, -1], [0, 1], {}, r"unknown node ids: \[-1\]"),
        ([0, "1"], [0, 1], {}, r"unknown node ids: \['1'\]"),
        ([0, 1], [0, -1], {}, "unlabelled"),
        ([0, 1], [0, 1, 2], {}, "2 rows but y has 3"),
        ([], [], {}, "no labelled sample"),
        ([0, 1], [[1, 0, 0], [0.4, 0.4, 0]], {}, "Row 1"),
        ([0, 1], [0, 1], {"sample_weight": [1, -1]}, "negative"),
        ([0, 1], [0, 1], {"sample_weight": [1, np.nan]}, "NaN"),
        ([0, 1], [0, 1], {"adjacency": sp.eye_array(120)}, "constructor"),
    ],
)
def test_a_failed_fit_names_the_cause_and_changes_nothing(model, toy, known, X, y, options, cause):
    before = model.fit(known, toy.labels[known]).predict_proba(toy.nodes)
    with pytest.raises(ValueError, match=cause):
        model.fit(X, y, **options)
    assert_array_equal(model.predict_proba(toy.nodes), before)
    assert_array_equal(model.targets_.nodes, np.sort(known))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"features": np.ones((5, 2))}, "5 rows but the graph has 120"),
        ({"features": np.full((120, 2), np.nan)}, "features contains NaN"),
        ({"features": "degree"}, "structure"),
        ({"node_ids": [0] * 120}, "duplicate"),
        ({"node_ids": [0, 1]}, "2 ids for a graph of 120"),
        ({"classes": [2, 1, 0]}, "sorted"),
        ({"scale_features": "max"}, "scale_features"),
        ({"adjacency": nx.path_graph(range(1, 121))}, "Pass node_ids"),
    ],
)
def test_bad_parameters(model, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        model.set_params(**parameters).fit([0, 1], [0, 1])


def test_a_scaler_in_front_of_node_ids(model, toy):
    with pytest.raises(ValueError, match="preprocessor="):
        make_pipeline(StandardScaler(), model).fit(toy.nodes, toy.labels)


def test_matrix_form_refuses_rows_that_left_their_nodes(build, toy, y_semi):
    model, rng = build(adjacency=toy.adjacency), np.random.default_rng(0)
    with pytest.raises(ValueError, match="node form"):
        cross_val_predict(model, toy.features, y_semi, cv=2)
    sample = rng.choice(120, 120)
    with pytest.raises(ValueError, match="bootstrap"):
        model.fit(toy.features[sample], y_semi[sample])
    model.fit(toy.features, y_semi)
    with pytest.raises(ValueError, match="node form"):
        model.predict(toy.features[:10])
    order = rng.permutation(120)
    with pytest.raises(ValueError, match="another order"):
        model.predict(toy.features[order])
    moved = model.predict(toy.features[order], adjacency=toy.adjacency[order][:, order])
    assert_array_equal(moved, model.predict(toy.features)[order])


def test_voting_cannot_turn_unlabelled_into_a_class(build, toy, y_semi):
    with pytest.raises(ValueError, match="VotingClassifier"):
        VotingClassifier([("a", build(adjacency=toy.adjacency))]).fit(toy.features, y_semi)


def test_the_graph_is_given_once(build, toy, y_semi):
    with pytest.raises(ValueError, match="both"):
        build(adjacency=toy.adjacency).fit(toy.features, y_semi, adjacency=toy.adjacency)
    with pytest.raises(ValueError, match="no adjacency"):
        build().fit(toy.features, y_semi)
    with pytest.warns(UserWarning, match="no edges"):
        build().fit(toy.features, toy.labels)


def test_a_new_graph_must_be_complete(model, toy, known):
    model.fit(known, toy.labels[known])
    with pytest.raises(ValueError, match="120 rows but the graph has 5"):
        model.predict([0], adjacency=sp.eye_array(5))
    with pytest.raises(ValueError, match="2 columns"):
        model.predict([0], features=np.ones((120, 2)))
    model.set_params(features="structure").fit(known, toy.labels[known])
    with pytest.raises(ValueError, match="one graph only"):
        model.predict([0], adjacency=sp.eye_array(120))
