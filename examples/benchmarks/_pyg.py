"""The peer that speed is measured against: PyTorch Geometric's GCN, in each of its fast forms."""

import warnings
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import cross_entropy, dropout
from torch_geometric.nn import GCNConv

from skgraph_al.datasets import GraphDataset

warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")


class Form(NamedTuple):
    """How the features and the graph are stored. Dense features skip the slow input dropout."""

    features: str
    graph: str


FORMS = [Form(*form) for form in product(("coo", "csr", "dense"), ("edge_index", "csr"))]


def fit_pyg(data: GraphDataset, form: Form, epochs: int = 200, hidden_size: int = 16) -> float:
    """Train Kipf and Welling's GCN on the public split and return its test accuracy."""
    scale = sp.diags_array(1 / np.maximum(data.features.sum(axis=1), 1e-12))
    features = _tensor(scale @ data.features, form.features)
    graph = _tensor(data.adjacency, "csr" if form.graph == "csr" else "coo")
    graph = graph.indices() if form.graph == "edge_index" else graph
    labels, train = torch.from_numpy(data.labels), torch.from_numpy(data.train)

    first = GCNConv(features.shape[1], hidden_size, cached=True)
    second = GCNConv(hidden_size, len(data.classes), cached=True)
    parameters = [*first.parameters(), *second.parameters()]
    optimizer = torch.optim.Adam(parameters, lr=0.01, weight_decay=5e-4, fused=True)

    def forward(training: bool) -> torch.Tensor:
        hidden = first(_drop_stored(features) if training else features, graph).relu()
        return second(dropout(hidden, 0.5, training), graph)

    for _ in range(epochs):
        optimizer.zero_grad()
        cross_entropy(forward(True)[train], labels[train]).backward()
        optimizer.step()
    with torch.no_grad():
        return float((forward(False).argmax(dim=1) == labels)[data.test].float().mean())


def _tensor(matrix: sp.sparray, layout: str) -> torch.Tensor:
    if layout == "dense":
        return torch.from_numpy(matrix.toarray()).float()
    entries = matrix.tocoo()
    indices = torch.from_numpy(np.vstack(entries.coords)).long()
    tensor = torch.sparse_coo_tensor(indices, entries.data, matrix.shape).float().coalesce()
    return tensor.to_sparse_csr() if layout == "csr" else tensor


def _drop_stored(features: torch.Tensor) -> torch.Tensor:
    if features.layout == torch.strided:
        return features
    values = dropout(features.values(), 0.5)
    if features.layout == torch.sparse_coo:
        return torch.sparse_coo_tensor(
            features.indices(), values, features.shape, is_coalesced=True
        )
    return torch.sparse_csr_tensor(
        features.crow_indices(), features.col_indices(), values, features.shape
    )
