"""The graph convolutional network of Kipf and Welling (ICLR 2017)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from skgraph_al.nn._network import LayerStack
from skgraph_al.nn._random import Dropout, glorot
from skgraph_al.nn._sparse import SparseMatrix, chained_product


class GraphConvolution(torch.nn.Module):
    """H' = Â H W + b, from (input nodes, n_inputs) to (output nodes, n_outputs)."""

    def __init__(self, n_inputs: int, n_outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight = glorot(n_inputs, n_outputs, rng)
        self.bias = torch.nn.Parameter(torch.zeros(n_outputs, dtype=torch.float32))

    def forward(self, states: Any, operator: SparseMatrix | None, dropout: Dropout) -> torch.Tensor:
        """Return the new states of the operator's output nodes."""
        if operator is None:
            # Dropout on single nodes' features cannot be applied to their sum.
            return (states @ self.weight).add_(self.bias)
        states = dropout(states)
        # Two quicker ways to the same result, for training, where nothing watches the messages.
        if self.training and isinstance(states, SparseMatrix):
            return chained_product(operator, states, self.weight).add_(self.bias)
        n_outputs, n_inputs = operator.pattern.shape
        is_widening = self.weight.shape[0] < self.weight.shape[1]
        if self.training and (3 * n_outputs < n_inputs or is_widening):
            return torch.addmm(self.bias, operator @ states, self.weight)
        return (operator @ (states @ self.weight)).add_(self.bias)


class GCN(LayerStack):
    """Graph convolutions through the widths in `sizes`, with ReLU between them.

    With `linear`, nothing comes between them: the graph linear network, GLN.
    """

    n_feature_hops = 1

    def __init__(
        self, sizes: Sequence[int], rng: np.random.Generator, linear: bool = False
    ) -> None:
        layers = [GraphConvolution(*pair, rng) for pair in pairwise(sizes)]
        super().__init__(layers, None if linear else torch.relu_)
