"""Every object has a short repr, shows in a notebook, pickles and takes pandas input."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import skgraph_al
from skgraph_al import (
    ActiveLearningClassifier,
    DiffusionClassifier,
    GraphActiveLearner,
    M3SClassifier,
    strategies,
)
from skgraph_al.active import YesNoOracle
from skgraph_al.datasets import GraphDataset, read_tables
from skgraph_al.explain import GraphMask
from skgraph_al.project import Project

MARKUP = "<img src=x>"
WRAPPERS = {"ActiveLearningClassifier", "GraphActiveLearner", "M3SClassifier"}
CLASSIFIERS = sorted(set(skgraph_al.__all__) - WRAPPERS - {"TorchGraphClassifier"})
STRATEGIES = [
    each
    for each in map(vars(strategies).get, strategies.__all__)
    if isinstance(each, type) and issubclass(each, strategies.Strategy)
    if each is not strategies.Strategy
]


def assert_shows_briefly(thing):
    assert len(repr(thing)) < 300
    assert " at 0x" not in repr(thing)
    page = thing._repr_html_()
    assert type(thing).__name__ in page or page.startswith("<pre>")
    assert MARKUP not in page
    assert len(page) < 60_000  # most of it is scikit-learn's style sheet


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_large_data_is_named_by_its_size(name):
    ids = list(range(10**6))
    model = getattr(skgraph_al, name)(
        adjacency=np.ones((500, 500)),
        features=pd.DataFrame(np.ones((500, 9))),
        node_ids=ids,
        classes=np.array([MARKUP, "b"]),
    )
    assert repr(model) == (
        f"{name}(adjacency=<ndarray 500 x 500>, classes=['{MARKUP}', 'b'], "
        "features=<DataFrame 500 x 9>, node_ids=<list 1,000,000>)"
    )
    assert_shows_briefly(model)
    assert model._repr_mimebundle_()["text/plain"] == repr(model)
    assert model.node_ids is ids


def test_other_kinds_of_data_are_named_too():
    model = DiffusionClassifier(nx.path_graph(50), sp.eye_array(50, format="csr"))
    assert repr(model) == "DiffusionClassifier(adjacency=<Graph 50>, features=<csr_array 50 x 50>)"


@pytest.mark.parametrize(
    "wrap",
    [
        clone,
        GraphActiveLearner,
        lambda model: M3SClassifier(model, n_stages=1),
        lambda model: ActiveLearningClassifier(model, budget=20, n_rounds=1),
    ],
    ids=["classifier", "learner", "M3S", "simulation"],
)
def test_fitted_models_take_pandas_show_and_pickle(toy, known, gcn, wrap):
    names, ids = np.array([MARKUP, "b", "c"]), pd.Index([f"n{i}" for i in range(120)])
    features = pd.DataFrame(toy.features.toarray(), index=ids)
    plain = wrap(gcn.set_params(max_iter=5))
    named = wrap(clone(gcn).set_params(features=features, node_ids=ids, classes=names))
    for model in plain, named:
        model.set_params(**{k: 0 for k in model.get_params() if k.endswith("random_state")})
    plain.fit(toy.nodes[known], toy.labels[known])
    labels = pd.Series(names[toy.labels[known]], index=known[::-1], dtype="category")
    named.fit(pd.DataFrame({"id": ids[known]}, index=known), labels)

    assert_shows_briefly(named)
    copy = pickle.loads(pickle.dumps(named))
    assert_allclose(copy.predict_proba(ids.to_series()), plain.predict_proba(toy.nodes), atol=1e-5)
    assert_array_equal(copy.predict(ids), names[plain.predict(toy.nodes)])


@pytest.mark.parametrize("kind", STRATEGIES)
def test_strategies_show_and_pickle(kind):
    assert_shows_briefly(kind())
    assert repr(pickle.loads(pickle.dumps(kind()))) == f"{kind.__name__}()"


def test_an_explainer_shows_briefly(toy, known, gcn):
    assert_shows_briefly(GraphMask(gcn.fit(toy.nodes[known], toy.labels[known])))


def test_a_pickled_learner_asks_and_is_told_in_pandas(toy, known):
    model = DiffusionClassifier(toy.adjacency, toy.features, classes=toy.classes)
    learner = GraphActiveLearner(model, None, known, toy.labels[known], random_state=0)
    copy = pickle.loads(pickle.dumps(learner))
    nodes, classes, _ = copy.ask(pd.Series(range(120), index=range(500, 620)), 3)
    assert_array_equal(nodes, learner.ask(toy.nodes, 3).nodes)
    copy.tell(pd.Series(nodes), pd.Series(classes), pd.Series([True, None, False], dtype="boolean"))
    assert copy.estimator.candidates_[nodes].sum(axis=1).tolist() == [1, 3, 2]


def test_an_index_that_disagrees_with_the_ids_is_refused(toy, known):
    features = pd.DataFrame(toy.features.toarray())
    shuffled = features.sample(frac=1, random_state=0)
    for node_ids, message in (None, "node_ids=features.index"), (features.index, "another order"):
        with pytest.raises(ValueError, match=message):
            DiffusionClassifier(toy.adjacency, shuffled, node_ids=node_ids).fit(
                known, toy.labels[known]
            )
    adjacency = toy.adjacency[shuffled.index][:, shuffled.index]
    model = DiffusionClassifier(adjacency, shuffled, node_ids=shuffled.index)
    assert model.fit(known, toy.labels[known]).score(toy.nodes, toy.labels) > 0.85


def test_inputs_that_name_the_nodes_must_agree_on_their_order(toy, known):
    names = pd.Index([f"n{i}" for i in range(120)])
    features = pd.DataFrame(toy.features.toarray(), index=names)
    table = pd.DataFrame(toy.adjacency.toarray(), index=names, columns=names)
    for adjacency in table, nx.from_pandas_adjacency(table):
        with pytest.raises(ValueError, match="another order"):
            DiffusionClassifier(adjacency, features[::-1]).fit(known, toy.labels[known])
    model = DiffusionClassifier(table, features, node_ids=names).fit(
        names[known], toy.labels[known]
    )
    with pytest.raises(ValueError, match="another order"):
        model.predict(names, features=features[::-1], node_ids=names)


def test_ids_that_are_a_column_of_the_features_are_in_their_order(toy, known):
    table = pd.DataFrame(toy.features.toarray(), index=np.arange(120)[::-1]).assign(id=range(120))
    model = DiffusionClassifier(toy.adjacency, table.iloc[:, :-1].to_numpy(), node_ids=table.id)
    expected = model.fit(known, toy.labels[known]).predict(toy.nodes)
    model.set_params(features=table.iloc[:, :-1]).fit(known, toy.labels[known])
    assert_array_equal(model.predict(toy.nodes), expected)


@pytest.mark.parametrize("dtype", [bool, int])
def test_dummies_of_one_class_are_not_the_label_one(toy, dtype):
    model = DiffusionClassifier(toy.adjacency, toy.features, classes=toy.classes)
    with pytest.raises(ValueError, match="one column of ones called 2"):
        model.fit([0, 1], pd.get_dummies(pd.Series([2, 2]), dtype=dtype))


def test_data_sets_show_and_pickle(toy):
    labels = pd.Series(toy.labels, index=np.arange(120)[::-1])
    dataset = GraphDataset(MARKUP, toy.adjacency, toy.features, labels)
    assert_shows_briefly(dataset)
    assert_array_equal(pickle.loads(pickle.dumps(dataset)).labels[[0, 1, 2]], toy.labels[:3])
    assert repr(dataset.split()) == (
        "Split(pool=<ndarray 60>, validation=<ndarray 30>, test=<ndarray 30>)"
    )
    assert repr(YesNoOracle(toy.nodes, labels)) == "YesNoOracle(120 nodes, 0 answers at 1 each)"


def test_a_project_from_dataframes_shows_and_pickles(tmp_path):
    ids = pd.Index(["a", "b", MARKUP, *map(str, range(200))], name="id")
    nodes = pd.DataFrame({"size": np.arange(203.0), "kind": pd.array([1] + [None] * 202)}, ids)
    graph = read_tables(nodes, pd.DataFrame({"u": ["a"], "v": ["b"]}), number="size", label="kind")
    assert (graph.labels[:2].tolist(), graph.adjacency[0, 1]) == (["1", ""], 1)
    assert_array_equal(pickle.loads(pickle.dumps(graph)).features[:, 0], nodes["size"])
    assert len(repr(graph.nodes)) < 100

    with Project.create(tmp_path, graph, ["1", MARKUP]) as project:
        project.tell(pd.DataFrame({"id": ["b", 7], "class": MARKUP, "answer": [True, None]}))
        for thing in graph, graph.report, project, project.status():
            assert_shows_briefly(thing)
        assert "&lt;img src=x&gt;" in project._repr_html_()
        pickled = pickle.dumps(project)
    assert "closed" in project._repr_html_()
    with pickle.loads(pickled) as copy:
        assert copy.status().confirmed == {"1": 1, MARKUP: 1}
