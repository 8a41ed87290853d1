"""The peer that speed is measured against: PyTorch Geometric, in each of its fast forms."""

import time
import warnings
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from _pyg_networks import NEED_DENSE_FEATURES, NEED_LOOPS, build
from sklearn.preprocessing import normalize
from torch.nn.functional import cross_entropy

from skgraph_al.datasets import GraphDataset

warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")

# With more numbers than this in a layer's messages, a list of edges loses to the sparse matrix.
_MOST_LISTED_NUMBERS = 2**26


class Form(NamedTuple):
    """How the features and the graph are stored. Dense features skip the slow input dropout."""

    features: str
    graph: str


def forms(data: GraphDataset, network: str, hidden_size: int = 16) -> list[Form]:
    """Return the forms that may be the fastest."""
    is_sparse = sp.issparse(data.features) and network not in NEED_DENSE_FEATURES
    features = ("csr", "dense", "coo") if is_sparse else ("dense",)
    width = data.features.shape[1] if network in NEED_DENSE_FEATURES else hidden_size
    graphs: tuple[str, ...] = ("csr", "edge_index")
    if data.adjacency.nnz * width > _MOST_LISTED_NUMBERS and network not in NEED_LOOPS:
        graphs = ("csr",)
    return [Form(*form) for form in product(features, graphs)]


class PygClassifier:
    """A PyG network that modAL can drive, with node ids as X. The tensors are made once.

    `settings` are named as our classifiers' parameters are.
    """

    def __init__(
        self, data: GraphDataset, network: str, form: Form, settings: dict[str, Any], seed: int = 0
    ) -> None:
        torch.manual_seed(seed)
        features, adjacency = data.features, data.adjacency
        if settings["scale_features"]:
            features = normalize(features, settings["scale_features"])
        if network in NEED_LOOPS:
            adjacency = adjacency + sp.eye_array(adjacency.shape[0], dtype=np.float32)
        graph = to_tensor(adjacency, "csr" if form.graph == "csr" else "coo")
        self.inputs = (
            to_tensor(features, form.features),
            graph if form.graph == "csr" else graph.indices(),
        )
        self.settings, self.classes_ = settings, data.classes
        hidden_size = settings.get("hidden_size", 0)
        self.module = build(network, features.shape[1], hidden_size, len(data.classes))

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Train from new weights, with the layers' caches kept, and predict all nodes."""
        nodes, labels = torch.from_numpy(X.ravel()), torch.from_numpy(y)
        for layer in self.module.modules():
            if not list(layer.children()) and hasattr(layer, "reset_parameters"):
                layer.reset_parameters()
        optimizer = torch.optim.Adam(
            self.module.train().parameters(),
            lr=self.settings["learning_rate"],
            weight_decay=self.settings.get("weight_decay", 5e-5),
            fused=True,
        )
        self.epoch_seconds_ = []
        for _ in range(self.settings["max_iter"]):
            start = time.perf_counter()
            optimizer.zero_grad()
            cross_entropy(self.module(*self.inputs)[nodes], labels).backward()
            optimizer.step()
            self.epoch_seconds_.append(time.perf_counter() - start)
        with torch.no_grad():
            self._probabilities = self.module.eval()(*self.inputs).softmax(dim=1).numpy()
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._probabilities[X.ravel()]

    def score(self, X: np.ndarray, y: np.ndarray) -> float:
        return float(np.mean(self.predict_proba(X).argmax(axis=1) == y))


def to_tensor(matrix: Any, layout: str) -> torch.Tensor:
    """Return a float32 tensor in the layout "dense", "csr" or "coo"."""
    if layout == "dense":
        return torch.from_numpy(matrix.toarray() if sp.issparse(matrix) else matrix).float()
    rows = sp.csr_array(matrix, dtype=np.float32).sorted_indices()
    indices = (torch.from_numpy(part).long() for part in (rows.indptr, rows.indices))
    tensor = torch.sparse_csr_tensor(*indices, torch.from_numpy(rows.data), rows.shape)
    return tensor if layout == "csr" else tensor.to_sparse_coo().coalesce()
