"""The peer that speed is measured against: PyTorch Geometric, in each of its fast forms."""

import warnings
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from _pyg_networks import NEED_LOOPS, build
from torch.nn.functional import cross_entropy

from skgraph_al.datasets import GraphDataset

warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")


class Form(NamedTuple):
    """How the features and the graph are stored. Dense features skip the slow input dropout."""

    features: str
    graph: str


FORMS = [Form(*form) for form in product(("coo", "csr", "dense"), ("edge_index", "csr"))]


def fit_pyg(
    data: GraphDataset, form: Form, epochs: int = 200, hidden_size: int = 16, network: str = "GCN"
) -> float:
    """Train a network on the public split and return its test accuracy."""
    scale = sp.diags_array(1 / np.maximum(data.features.sum(axis=1), 1e-12))
    features = _tensor(scale @ data.features, form.features)
    adjacency = data.adjacency
    if network in NEED_LOOPS:
        adjacency = adjacency + sp.eye_array(adjacency.shape[0])
    graph = _tensor(adjacency, "csr" if form.graph == "csr" else "coo")
    graph = graph.indices() if form.graph == "edge_index" else graph
    labels, train = torch.from_numpy(data.labels), torch.from_numpy(data.train)

    model = build(network, features.shape[1], hidden_size, len(data.classes))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4, fused=True)
    for _ in range(epochs):
        optimizer.zero_grad()
        cross_entropy(model(features, graph)[train], labels[train]).backward()
        optimizer.step()
    with torch.no_grad():
        predicted = model.eval()(features, graph).argmax(dim=1)
    return float((predicted == labels)[data.test].float().mean())


def _tensor(matrix: sp.sparray, layout: str) -> torch.Tensor:
    if layout == "dense":
        return torch.from_numpy(matrix.toarray()).float()
    entries = matrix.tocoo()
    indices = torch.from_numpy(np.vstack(entries.coords)).long()
    tensor = torch.sparse_coo_tensor(indices, entries.data, matrix.shape).float().coalesce()
    return tensor.to_sparse_csr() if layout == "csr" else tensor
