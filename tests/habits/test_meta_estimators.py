"""scikit-learn's wrappers give what the same fits by hand give, or an error that names the fix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import HalvingGridSearchCV, StratifiedKFold, learning_curve
from sklearn.multiclass import OneVsRestClassifier

from skgraph_al import DiffusionClassifier, GCNClassifier

NAMES = np.array(["ant", "bee", "cat"])
FOLDS = StratifiedKFold(2)


@pytest.fixture(params=["diffusion", "gcn"])
def model(request, toy):
    """In node form, with text ids that are not in sorted order."""
    data = toy.adjacency, toy.features
    ids = np.array([f"n{7 * i % 120}" for i in range(120)])
    if request.param == "gcn":
        return GCNClassifier(*data, node_ids=ids, max_iter=20, random_state=0)
    return DiffusionClassifier(*data, node_ids=ids)


@pytest.fixture
def nodes(model):
    return model.node_ids[:, None]


@pytest.fixture
def X(nodes):
    return nodes[:48]


@pytest.fixture
def y(toy):
    return NAMES[toy.labels[:48]]


class LookUp(ClassifierMixin, BaseEstimator):
    """A plain classifier whose probabilities are its input."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return X

    def predict(self, X):
        return self.classes_[X.argmax(axis=1)]


def test_calibration(model, nodes, X, y):
    expected = []
    for train, test in FOLDS.split(X, y):
        proba = clone(model).fit(X[train], y[train]).predict_proba(nodes)
        plain = CalibratedClassifierCV(LookUp(), cv=[(train, test)]).fit(proba[:48], y)
        expected.append(plain.predict_proba(proba))
    calibrated = CalibratedClassifierCV(model, cv=FOLDS).fit(X, y)
    assert_allclose(calibrated.predict_proba(nodes), np.mean(expected, axis=0), atol=1e-6)


def test_voting(model, nodes, X, y):
    other = clone(model).set_params(error_rate=0.2)
    mean = np.mean([clone(m).fit(X, y).predict_proba(nodes) for m in (model, other)], axis=0)
    voting = VotingClassifier([("a", model), ("b", other)], voting="soft").fit(X, y)
    assert_allclose(voting.predict_proba(nodes), mean, atol=1e-6)
    assert_array_equal(voting.predict(nodes), NAMES[mean.argmax(axis=1)])


def test_bagging(model, nodes, X, y):
    bag = BaggingClassifier(model, n_estimators=2, random_state=0).fit(X, y)
    expected = []
    for member, rows in zip(bag.estimators_, bag.estimators_samples_, strict=True):
        assert set(member.targets_.nodes) == set(rows)
        weights = np.bincount(rows, minlength=48)
        expected.append(clone(member).fit(X, y, weights).predict_proba(nodes))
    assert_allclose(bag.predict_proba(nodes), np.mean(expected, axis=0), atol=1e-6)


def test_one_against_the_rest(model, nodes, X, y):
    each = np.array([clone(model).fit(X, y == k).predict_proba(nodes)[:, 1] for k in NAMES]).T
    proba = OneVsRestClassifier(model).fit(X, y).predict_proba(nodes)
    assert_allclose(proba, each / each.sum(axis=1, keepdims=True), atol=1e-6)


def test_learning_curve(model, X, y):
    _, _, scores = learning_curve(model, X, y, cv=FOLDS, train_sizes=[12, 24])
    expected = [
        [clone(model).fit(X[a[:n]], y[a[:n]]).score(X[b], y[b]) for a, b in FOLDS.split(X, y)]
        for n in (12, 24)
    ]
    assert_allclose(scores, expected)


def test_halving_search(model, nodes, X, y, toy):
    noise = np.random.default_rng(0).normal(size=(120, 5))
    grid = {"features": [noise, toy.features, -noise]}
    search = HalvingGridSearchCV(model, grid, factor=2, cv=FOLDS, random_state=0).fit(X, y)
    assert search.best_params_["features"] is toy.features
    assert_allclose(search.predict_proba(nodes), model.fit(X, y).predict_proba(nodes), atol=1e-6)


@pytest.mark.parametrize(
    "run",
    [
        lambda m, X, y: CalibratedClassifierCV(m, cv=2).fit(X, y),
        lambda m, X, y: VotingClassifier([("a", m)]).fit(X, y),
        lambda m, X, y: BaggingClassifier(m).fit(X, y),
        lambda m, X, y: OneVsRestClassifier(m).fit(X, y),
        lambda m, X, y: learning_curve(m, X, y, cv=2, train_sizes=[1.0]),
        lambda m, X, y: HalvingGridSearchCV(m, {"error_rate": [0, 0.1]}, cv=2).fit(X, y),
    ],
    ids=["calibration", "voting", "bagging", "one against the rest", "curve", "halving"],
)
@pytest.mark.parametrize("n_labelled", [18, 110])
def test_matrix_form_is_sent_to_node_form(toy, run, n_labelled):
    y_semi = np.where(np.arange(120) < n_labelled, toy.labels, -1)
    with pytest.raises(ValueError, match="node form"):
        run(DiffusionClassifier(toy.adjacency), toy.features, y_semi)


@pytest.mark.parametrize("classes", [[1, 2, 3], [0, 1, 2, 3]])
def test_an_ensemble_refuses_classes_that_it_would_renumber(toy, known, classes):
    model = DiffusionClassifier(toy.adjacency, toy.features, classes=classes)
    for ensemble in VotingClassifier([("a", model)]), BaggingClassifier(model):
        with pytest.raises(ValueError, match="classes= unset"):
            ensemble.fit(toy.nodes[known], toy.labels[known] + 1)
