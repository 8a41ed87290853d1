import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from modAL.models import ActiveLearner
from sklearn.base import clone

from skgraph_al import GCNClassifier
from skgraph_al.datasets import make_graph

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("SKGRAPH_AL_DATA")
    if not folder:
        pytest.skip("set SKGRAPH_AL_DATA to the folder of real graphs to run this test")
    return Path(folder)


@pytest.fixture(scope="session")
def toy():
    """A small graph that any sound method learns: 120 nodes, 3 classes, word-like features."""
    return make_graph(
        120, 3, homophily=0.9, feature_signal=0.5, sparse_features=True, random_state=0
    )


@pytest.fixture
def known(toy):
    """Six labelled nodes of each class."""
    return np.concatenate([np.flatnonzero(toy.labels == k)[:6] for k in toy.classes])


@pytest.fixture
def gcn(toy):
    return GCNClassifier(
        toy.adjacency, toy.features, classes=toy.classes, max_iter=30, random_state=0
    )


@pytest.fixture
def stock_learner(toy, known, gcn):
    """Build modAL's own learner round a strategy, taught the known nodes."""

    def build(strategy, **parameters):
        model = clone(gcn).set_params(**parameters)
        rows = np.eye(3)[toy.labels[known]]
        return ActiveLearner(model, strategy, X_training=toy.nodes[known], y_training=rows)

    return build
