"""Sweeps on a Dask cluster of two worker processes on loopback."""

import os
import pickle
import threading
from collections import Counter

import numpy as np
import pytest
import scipy.sparse as sp
from distributed import Client, LocalCluster
from joblib import Parallel, delayed, parallel_config
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, cross_validate

from skgraph_al import ActiveLearningClassifier, DiffusionClassifier
from skgraph_al.active import compare_strategies
from skgraph_al.classifiers import _dask_backend
from skgraph_al.strategies import IGP, Random

STRATEGIES = {"IGP": IGP(), "random": Random()}
RUN = {"budget": 24, "n_rounds": 2}


@pytest.fixture(scope="module")
def client():
    # Even with no dashboard the scheduler serves HTTP, by default on a fixed port.
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "scheduler_kwargs": no_dashboard, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def watched(toy, tmp_path):
    """A classifier, and per process how often its graph leaves, arrives, is prepared."""
    log = tmp_path / "log"
    log.touch()

    # Local definitions are pickled by value, so the workers need not import this file.
    def note(event):
        with log.open("a") as file:
            file.write(f"{event} {os.getpid()}\n")

    def arrive(adjacency):
        note("arrived")
        return adjacency

    class Adjacency(sp.csr_array):
        def __reduce_ex__(self, protocol):
            note("left")
            return arrive, (sp.csr_array(self),)

    class Preprocessor(BaseEstimator):
        def fit_transform(self, features):
            note("prepared")
            return features

    def counts(event):
        lines = (line.split() for line in log.read_text().splitlines())
        return Counter(pid for name, pid in lines if name == event)

    model = DiffusionClassifier(Adjacency(toy.adjacency), toy.features, preprocessor=Preprocessor())
    return model, counts


def n_held(client):
    return sum(client.run(lambda: len(_dask_backend._pieces | _dask_backend._received)).values())


def test_compare_strategies_sends_and_prepares_the_graph_once_per_worker(client, toy, watched):
    model, counts = watched
    with parallel_config(backend="dask"):
        results = compare_strategies(model, STRATEGIES, toy, seeds=4, **RUN)
    assert_frame_equal(results, compare_strategies(model, STRATEGIES, toy, seeds=4, **RUN))
    assert counts("left") == {str(os.getpid()): 1}
    assert set(counts("arrived").values()) == set(counts("prepared").values()) == {1}
    assert n_held(client) == 0


def test_a_grid_search_sends_and_prepares_the_graph_once_per_worker(
    client, toy, watched, monkeypatch
):
    model, counts = watched
    monkeypatch.setattr(_dask_backend, "_PIECE_BYTES", 5000)
    run = ActiveLearningClassifier(model, random_state=0, **RUN)
    search = GridSearchCV(run, {"strategy": list(STRATEGIES.values())}, cv=4, error_score="raise")
    with parallel_config(backend="dask"):
        scores = search.fit(toy.nodes, toy.labels).cv_results_["mean_test_score"]
    assert_array_equal(scores, search.fit(toy.nodes, toy.labels).cv_results_["mean_test_score"])
    assert counts("left") == {str(os.getpid()): 1}
    assert set(counts("arrived").values()) == set(counts("prepared").values()) == {1}
    assert n_held(client) == 0


def test_models_from_a_nested_search_and_ordinary_pickles_hold_their_graph(client, toy):
    model = DiffusionClassifier(toy.adjacency, toy.features)
    search = GridSearchCV(model, {"max_iter": [5, 50]}, cv=2, error_score="raise")
    with parallel_config(backend="dask"):
        folds = cross_validate(search, toy.nodes, toy.labels, cv=2, return_estimator=True)
        pickled = pickle.dumps(model)
    for each in (folds["estimator"][0].best_estimator_, pickle.loads(pickled)):
        assert (each.adjacency != toy.adjacency).nnz == 0
        assert each.fit(toy.nodes, toy.labels).score(toy.nodes, toy.labels) > 0.9


def test_other_tasks_run_as_before(client):
    with parallel_config(backend="dask"):
        assert Parallel()(delayed(np.sum)(np.ones(n)) for n in (1, 1000)) == [1, 1000]


def test_a_model_that_cannot_be_sent_raises(client, toy):
    model = DiffusionClassifier(toy.adjacency, toy.features, random_state=threading.Lock())
    with parallel_config(backend="dask"), pytest.raises(TypeError, match="cannot pickle"):
        compare_strategies(model, STRATEGIES, toy, seeds=1)
    assert n_held(client) == 0
