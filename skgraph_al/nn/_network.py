"""What a network must provide, and the part of the graph that it runs on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al.graph import Graph
from skgraph_al.nn._random import Dropout
from skgraph_al.nn._sparse import SparseMatrix, as_tensor


@dataclass(frozen=True)
class ReceptiveField:
    """The inputs that decide a network's output at some nodes, and nothing else.

    The operators are sliced from the whole graph's, so outputs and gradients are exact.

    Attributes
    ----------
    features : SparseMatrix or Tensor
        One row per input of the first operator.
    operators : list of SparseMatrix
        One per hop, of shape (outputs, inputs). An operator's outputs are its first inputs.
    """

    features: SparseMatrix | torch.Tensor
    operators: list[SparseMatrix]

    @classmethod
    def of(
        cls,
        nodes: np.ndarray | None,
        network: "GraphNetwork",
        graph: Graph,
        features: Any,
        device: torch.device,
    ) -> "ReceptiveField":
        """Return the field of the distinct `nodes`, or of all nodes for None."""
        whole = network.operator(graph)
        operators = [whole] * network.n_hops
        if nodes is not None:
            for hop in reversed(range(network.n_hops)):
                operators[hop], nodes = _slice(whole, nodes)
            features = features[nodes]
        return cls(
            SparseMatrix.from_scipy(features, device)
            if sp.issparse(features)
            else as_tensor(features, device),
            [SparseMatrix.from_scipy(operator, device) for operator in operators],
        )


class GraphNetwork(torch.nn.Module):
    """A network for the shared training loop: `n_hops` rounds of messages, then class scores."""

    n_hops: int

    def operator(self, graph: Graph) -> sp.csr_array:
        """Return the matrix whose entry (i, j) weighs the message from j to i."""
        return graph.normalized

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        raise NotImplementedError


def _slice(operator: sp.csr_array, outputs: np.ndarray) -> tuple[sp.csr_array, np.ndarray]:
    """Return the rows of `outputs` over the columns that they use, and those columns' nodes."""
    rows = operator[outputs]
    is_neighbor = np.zeros(operator.shape[1], dtype=bool)
    is_neighbor[rows.indices] = True
    is_neighbor[outputs] = False
    inputs = np.concatenate([outputs, np.flatnonzero(is_neighbor)])
    column_of = np.empty(operator.shape[1], dtype=rows.indices.dtype)
    column_of[inputs] = np.arange(len(inputs))
    shape = len(outputs), len(inputs)
    return sp.csr_array((rows.data, column_of[rows.indices], rows.indptr), shape=shape), inputs
