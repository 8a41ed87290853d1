"""GraphSAGE with the mean aggregator (Hamilton et al., NeurIPS 2017)."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.preprocessing import normalize

from skgraph_al.graph import Graph
from skgraph_al.nn._linear import steady_transform, transform
from skgraph_al.nn._network import LayerStack
from skgraph_al.nn._random import Dropout, glorot
from skgraph_al.nn._sparse import SparseMatrix


class MeanAggregation(torch.nn.Module):
    """h'_i = h_i W_s + mean_{j ∈ N(i)} h_j W_n + b. `weight` holds W_s and W_n side by side."""

    def __init__(self, n_inputs: int, n_outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight = glorot(n_inputs, 2 * n_outputs, rng)
        self.bias = torch.nn.Parameter(torch.zeros(n_outputs, dtype=torch.float32))

    def forward(
        self, states: SparseMatrix | torch.Tensor, operator: SparseMatrix, dropout: Dropout
    ) -> torch.Tensor:
        """Return the new states of the operator's output nodes."""
        product = transform if self.training else steady_transform
        own, sent = product(dropout(states), self.weight).chunk(2, dim=1)
        return (operator @ sent).add_(own[operator.pattern.outputs]).add_(self.bias)


class GraphSAGE(LayerStack):
    """Mean aggregations through the widths in `sizes`, with ReLU between them."""

    def __init__(self, sizes: Sequence[int], rng: np.random.Generator) -> None:
        super().__init__([MeanAggregation(*pair, rng) for pair in pairwise(sizes)], torch.relu_)

    def operator(self, graph: Graph) -> sp.csr_array:
        """Return the weighted mean over neighbours, which is 0 for a node that has none."""
        return graph.derived("neighbor_mean", lambda: sp.csr_array(normalize(graph.incoming, "l1")))
