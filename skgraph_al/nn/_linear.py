"""A dense layer that also takes sparse features."""

import numpy as np
import torch

from skgraph_al._memory import row_blocks
from skgraph_al.nn._random import glorot
from skgraph_al.nn._sparse import SparseMatrix

# With fewer output columns, BLAS is up to five times faster on the transposed product.
_NARROW = 16


def transform(states: SparseMatrix | torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """Return states @ weight, in whichever memory layout is quickest."""
    if isinstance(states, torch.Tensor) and weight.shape[1] < _NARROW:
        return (weight.T.contiguous() @ states.T).T
    return states @ weight


def steady_transform(states: SparseMatrix | torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """Return states @ weight for a prediction, each row the same wherever it stands.

    In float32, BLAS rounds a row by its place. So blocks of rows are multiplied in float64.
    """
    if isinstance(states, SparseMatrix):
        return states @ weight
    result, precise = states.new_empty(len(states), weight.shape[1]), weight.double()
    for rows in row_blocks(len(states), max(weight.shape)):
        result[rows] = states[rows].double() @ precise
    return result


class Linear(torch.nn.Module):
    """H' = H W + b, from (nodes, n_inputs) to (nodes, n_outputs)."""

    def __init__(self, n_inputs: int, n_outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight = glorot(n_inputs, n_outputs, rng)
        self.bias = torch.nn.Parameter(torch.zeros(n_outputs, dtype=torch.float32))

    def forward(self, states: SparseMatrix | torch.Tensor) -> torch.Tensor:
        """Return the new states."""
        return transform(states, self.weight).add_(self.bias)
