"""Our networks built from PyTorch Geometric's layers, with every cache that it offers."""

from collections.abc import Callable

import torch
from torch.nn import Linear
from torch.nn.functional import dropout, elu
from torch_geometric.nn import APPNP, AGNNConv, GATConv, GCNConv, SAGEConv, SGConv

# These get their self-loops once, with the graph, instead of adding them in every call.
NEED_LOOPS = ("AGNN", "GAT")
# These pass the features themselves along the edges.
NEED_DENSE_FEATURES = ("SGC", "GraphSAGE")


class TwoLayers(torch.nn.Module):
    def __init__(
        self, first: torch.nn.Module, activation: Callable, second: torch.nn.Module, rate: float
    ) -> None:
        super().__init__()
        self.first, self.activation, self.second, self.rate = first, activation, second, rate

    def forward(self, features: torch.Tensor, graph: torch.Tensor) -> torch.Tensor:
        hidden = self.first(drop_stored(features, self.rate, self.training), graph)
        return self.second(dropout(self.activation(hidden), self.rate, self.training), graph)


class Perceptron(torch.nn.Module):
    """Two dense layers, with rounds of messages between them (AGNN) or after them (APPNP)."""

    def __init__(self, sizes: tuple[int, int, int], between: list, after: list) -> None:
        super().__init__()
        self.first, self.second = Linear(*sizes[:2]), Linear(*sizes[1:])
        self.between, self.after = torch.nn.ModuleList(between), torch.nn.ModuleList(after)

    def forward(self, features: torch.Tensor, graph: torch.Tensor) -> torch.Tensor:
        states = self.first(drop_stored(features, 0.5, self.training)).relu()
        for layer in self.between:
            states = layer(states, graph)
        states = self.second(dropout(states, 0.5, self.training))
        for layer in self.after:
            states = layer(states, graph)
        return states


def build(network: str, n_features: int, hidden: int, n_classes: int) -> torch.nn.Module:
    """Return the network with this short name, as `_papers.SETTINGS` describes it."""
    sizes = n_features, hidden, n_classes
    if network in ("GCN", "GLN"):
        first, second = GCNConv(*sizes[:2], cached=True), GCNConv(*sizes[1:], cached=True)
        return TwoLayers(first, torch.relu if network == "GCN" else lambda x: x, second, 0.5)
    if network == "GraphSAGE":
        return TwoLayers(SAGEConv(*sizes[:2]), torch.relu, SAGEConv(*sizes[1:]), 0.5)
    if network == "GAT":
        options = {"dropout": 0.6, "add_self_loops": False}
        first = GATConv(n_features, hidden, heads=8, **options)
        return TwoLayers(first, elu, GATConv(8 * hidden, n_classes, **options), 0.6)
    if network == "AGNN":
        return Perceptron(sizes, [AGNNConv(add_self_loops=False) for _ in range(4)], [])
    if network == "APPNP":
        return Perceptron(sizes, [], [APPNP(K=10, alpha=0.1, cached=True)])
    return SGConv(n_features, n_classes, K=2, cached=True)


def drop_stored(features: torch.Tensor, rate: float, training: bool) -> torch.Tensor:
    """Drop the stored values of sparse features. Dense ones skip the slow input dropout."""
    if features.layout == torch.strided or not training:
        return features
    values = dropout(features.values(), rate)
    if features.layout == torch.sparse_coo:
        return torch.sparse_coo_tensor(
            features.indices(), values, features.shape, is_coalesced=True
        )
    return torch.sparse_csr_tensor(
        features.crow_indices(), features.col_indices(), values, features.shape
    )
