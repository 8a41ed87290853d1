"""The graph convolutional network of Kipf and Welling (ICLR 2017)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from skgraph_al.nn._network import GraphNetwork, ReceptiveField
from skgraph_al.nn._random import Dropout, glorot
from skgraph_al.nn._sparse import SparseMatrix


class GraphConvolution(torch.nn.Module):
    """H' = Â H W + b, from (input nodes, n_inputs) to (output nodes, n_outputs)."""

    def __init__(self, n_inputs: int, n_outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight = glorot(n_inputs, n_outputs, rng)
        self.bias = torch.nn.Parameter(torch.zeros(n_outputs, dtype=torch.float32))

    def forward(self, states: SparseMatrix | torch.Tensor, operator: SparseMatrix) -> torch.Tensor:
        """Return the new states of the operator's output nodes."""
        return operator @ (states @ self.weight) + self.bias


class GCN(GraphNetwork):
    """Graph convolutions through the widths in `sizes`, with ReLU between them."""

    def __init__(self, sizes: Sequence[int], rng: np.random.Generator) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(GraphConvolution(*pair, rng) for pair in pairwise(sizes))
        self.n_hops = len(self.layers)

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        states: Any = field.features
        for hop, (layer, operator) in enumerate(zip(self.layers, field.operators, strict=True)):
            states = layer(dropout(states.relu() if hop else states), operator)
        return states
