from functools import partial

import pytest
import torch

from skgraph_al import (
    AGNNClassifier,
    APPNPClassifier,
    DiffusionClassifier,
    GATClassifier,
    GCNClassifier,
    GLNClassifier,
    GraphSAGEClassifier,
    M3SClassifier,
    MVGRLClassifier,
    SGCClassifier,
    TorchGraphClassifier,
)


class NeighborMean(torch.nn.Linear):
    """A user's own network, which draws from torch's global generator."""

    def forward(self, x, edge_index, edge_weight=None):
        logits = super().forward(torch.nn.functional.dropout(x, 0.1, self.training))
        sources, targets = edge_index
        weights = (torch.ones(len(sources)) if edge_weight is None else edge_weight)[:, None]
        totals = torch.ones(len(x), 1).index_add(0, targets, weights)
        return logits.index_add(0, targets, weights * logits[sources]) / totals


def m3s(**parameters):
    inner = GCNClassifier(max_iter=25, learning_rate=0.05)
    return M3SClassifier(inner, n_stages=1, n_clusters=20).set_params(**parameters)


# A classifier joins the contract suite by one line here.
CLASSIFIERS = [
    partial(DiffusionClassifier),
    partial(GCNClassifier, max_iter=40, random_state=0),
    partial(GLNClassifier, max_iter=20, random_state=0),
    partial(AGNNClassifier, n_layers=2, learning_rate=0.05, max_iter=20, random_state=0),
    partial(SGCClassifier, max_iter=20, random_state=0),
    partial(APPNPClassifier, n_hops=3, learning_rate=0.05, max_iter=20, random_state=0),
    partial(GraphSAGEClassifier, max_iter=30, random_state=0),
    partial(GATClassifier, n_heads=2, learning_rate=0.05, max_iter=20, random_state=0),
    partial(MVGRLClassifier, hidden_size=128, pretrain_steps=2, max_iter=20, random_state=0),
    partial(TorchGraphClassifier, NeighborMean, learning_rate=0.2, max_iter=20, random_state=0),
    partial(m3s, random_state=0),
]


@pytest.fixture(params=CLASSIFIERS, ids=lambda build: build.func.__name__)
def build(request):
    return request.param


@pytest.fixture
def model(build, toy):
    """The classifier in node form."""
    return build(adjacency=toy.adjacency, features=toy.features)


@pytest.fixture(
    params=[build for build in CLASSIFIERS if hasattr(build.func, "_build_network")],
    ids=lambda build: build.func.__name__,
)
def network(request, toy):
    """Each neural classifier, in node form."""
    return request.param(adjacency=toy.adjacency, features=toy.features)
