import copy
import warnings

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skgraph_al import TorchGraphClassifier


class Recorder(torch.nn.Linear):
    def forward(self, x, edge_index, edge_weight=None):
        self.seen = edge_index.tolist(), None if edge_weight is None else edge_weight.tolist()
        return super().forward(x)

    def embed(self, x, edge_index, edge_weight=None):
        return 2 * x


class Unweighted(torch.nn.Linear):
    def forward(self, x, edge_index):
        return super().forward(x)


class Transposed(Unweighted):
    def __init__(self, n_features, n_classes):
        super().__init__(n_features, n_classes)
        self.weight = torch.nn.Parameter(self.weight.detach().T.contiguous().T)


class InPlace(Unweighted):
    def forward(self, x, edge_index):
        return super().forward(x.mul_(2) / 2, edge_index)


class Double(Unweighted):
    def forward(self, x, edge_index):
        return super().forward(x, edge_index).double()


class Detached(Unweighted):
    def forward(self, x, edge_index):
        return super().forward(x, edge_index).detach()


class Lookup(torch.nn.Module):
    def __init__(self, n_features, n_classes):
        super().__init__()
        self.table = torch.nn.Embedding(120, n_classes, sparse=True)
        self.bias = torch.nn.Parameter(torch.zeros(n_classes))

    def forward(self, x, edge_index):
        return self.table(torch.arange(len(x))) + self.bias

    def embed(self, x, edge_index):
        return x.mean(dim=0)


@pytest.fixture
def pyg():
    with warnings.catch_warnings(action="ignore"):  # PyG uses parts of torch that are deprecated
        return pytest.importorskip("torch_geometric.nn")


def test_a_lazy_pyg_instance_is_copied_and_learns(pyg, toy, known):
    module = pyg.GraphSAGE(-1, 16, num_layers=3, out_channels=3, dropout=0.3)
    model = TorchGraphClassifier(module, toy.adjacency, toy.features, max_iter=30, random_state=0)
    assert model.influence().n_hops == 3
    assert model.fit(known, toy.labels[known]).score(toy.nodes, toy.labels) > 0.8
    assert any(map(torch.nn.parameter.is_lazy, module.parameters()))
    assert_array_equal(
        clone(model).fit(known, toy.labels[known]).embed(), model.embed(), strict=True
    )


def test_a_pyg_cache_does_not_outlive_its_graph(pyg, toy, known):
    def build(n_features, n_classes):
        return pyg.SGConv(n_features, n_classes, K=4, cached=True)

    model = TorchGraphClassifier(build, toy.adjacency, toy.features, max_iter=10, random_state=0)
    assert model.influence().n_hops == 4
    assert clone(model).set_params(n_hops=1).influence().n_hops == 1
    expected = model.fit(known, toy.labels[known]).predict_proba(toy.nodes)
    moved = {"adjacency": toy.adjacency[::-1, ::-1], "features": toy.features[::-1]}
    assert_allclose(model.predict_proba(toy.nodes, **moved)[::-1], expected, atol=1e-5)


def test_the_module_gets_edges_as_pyg_holds_them():
    adjacency, features = np.array([[0, 3, 0], [0, 0, 1], [0, 0, 0]]), np.eye(3)
    model = TorchGraphClassifier(Recorder, adjacency, features, directed=True, scale_features=None)
    assert model.fit([0, 2], [0, 1]).module_.seen == ([[0, 1], [1, 2]], [3, 1])
    assert_array_equal(model.embed(), 2 * features)
    assert model.set_params(use_weights=False).fit([0, 2], [0, 1]).module_.seen[1] is None
    with pytest.raises(ValueError, match="use_weights=False"):
        model.set_params(module=Unweighted, use_weights=True).fit([0, 2], [0, 1])


def test_frozen_weights_and_the_users_instance_stay_as_they_were(toy, known):
    module = Unweighted(toy.features.shape[1], 3)
    module.bias.requires_grad_(False)
    before = copy.deepcopy(module)
    model = TorchGraphClassifier(module, toy.adjacency, toy.features, max_iter=5)
    trained = model.fit(known, toy.labels[known]).module_
    assert torch.equal(module.weight, before.weight)
    assert torch.equal(trained.bias, before.bias)
    assert not torch.equal(trained.weight, before.weight)


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        ("GCN", "module must be a torch.nn.Module"),
        (lambda: None, "n_features, n_classes"),
        (lambda n_features, n_classes: [], "returned list"),
        (lambda n_features, n_classes: Unweighted(n_features, 9), r"\(120, 2\), got \(120, 9\)"),
        (torch.nn.Identity(), "no parameter"),
        (torch.nn.Linear, r"module\(x, edge_index\)"),
        (Unweighted(7, 2), "columns"),
        (torch.nn.LazyLinear(2), r"module\(x, edge_index\)"),
        (Detached, "no gradient"),
    ],
)
def test_a_bad_module_is_named(toy, module, cause):
    with pytest.raises(ValueError, match=cause):
        TorchGraphClassifier(module, toy.adjacency, toy.features).fit([0, 1], [0, 1])


@pytest.mark.parametrize("module", [Transposed, InPlace, Double])
def test_the_same_network_written_otherwise_learns_the_same(toy, known, module):
    model = TorchGraphClassifier(
        Unweighted, toy.adjacency, toy.features, max_iter=9, random_state=0
    )
    expected = model.fit(known, toy.labels[known]).label_distributions_
    model.set_params(module=module).fit(known, toy.labels[known])
    assert_allclose(model.label_distributions_, expected, atol=1e-6)


def test_a_sparse_embedding_trains_and_a_bad_embed_is_named(toy, known):
    model = TorchGraphClassifier(Lookup, toy.adjacency, toy.features, max_iter=5, random_state=0)
    assert np.all(np.diff(model.fit(known, toy.labels[known]).loss_curve_) < 0)
    with pytest.raises(ValueError, match=r"module\.embed"):
        model.embed()


def test_a_warm_start_begins_anew_for_another_module(toy, known):
    model = TorchGraphClassifier(Lookup, toy.adjacency, toy.features, max_iter=5, warm_start=True)
    other = Lookup(1, 3)
    other.register_buffer("count", torch.zeros(()))
    model.fit(known, toy.labels[known]).set_params(module=other).fit(known, toy.labels[known])
    assert model.module_.count == 0
