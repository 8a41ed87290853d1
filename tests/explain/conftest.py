import numpy as np
import pytest
import torch

from skgraph_al import GCNClassifier
from skgraph_al.explain import GraphMask


@pytest.fixture(scope="session")
def papers():
    return np.array([f"p{number}" for number in range(120)], dtype=object)


@pytest.fixture(scope="session")
def topics(toy):
    return np.array(["art", "biology", "chess"])[toy.labels]


@pytest.fixture(scope="session")
def fit(toy, papers, topics):
    """Fit a classifier on the toy graph, with text ids and text classes."""

    def build(make, **parameters):
        defaults = {"adjacency": toy.adjacency, "features": toy.features, "node_ids": papers}
        return make(**defaults | parameters).fit(papers[:30], topics[:30])

    return build


@pytest.fixture(scope="session")
def model(fit):
    return fit(GCNClassifier, max_iter=40, random_state=0)


@pytest.fixture(scope="session")
def explainer(model):
    return GraphMask(model, max_iter=60, random_state=0).fit()


class Tally(torch.nn.Module):
    """Class 1 if the "up" edges bring more than the "down" edges. "noise" edges do nothing."""

    def forward(self, x, edge_index, kinds, gate=None):
        sent = x[edge_index[0]]
        columns = [sent * torch.tensor(kinds == kind)[:, None] for kind in ("down", "up", "noise")]
        messages = torch.cat(columns, dim=1)
        if gate is not None:
            messages = gate(messages, x, edge_index, kinds)
        totals = torch.zeros(len(x), 3).index_add(0, edge_index[1], messages)
        return 4 * (totals[:, :2] + torch.tensor([0.5, 0]))


@pytest.fixture(scope="session")
def tally():
    return Tally()


@pytest.fixture(scope="session")
def stars():
    """Build `Tally`'s inputs from each star's edge kinds. The centres come first."""

    def build(kinds):
        centers = np.repeat(np.arange(len(kinds)), [len(each) for each in kinds])
        edges = np.stack([len(kinds) + np.arange(len(centers)), centers])
        x = torch.ones(len(kinds) + len(centers), 1)
        return {"x": x, "edge_index": torch.tensor(edges), "kinds": np.concatenate(kinds)}

    return build
