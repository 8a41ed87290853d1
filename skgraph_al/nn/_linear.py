"""A dense layer that also takes sparse features."""

import numpy as np
import torch

from skgraph_al.nn._random import glorot
from skgraph_al.nn._sparse import SparseMatrix

# With fewer output columns, BLAS is up to five times faster on the transposed product.
_NARROW = 16


class Linear(torch.nn.Module):
    """H' = H W + b, from (nodes, n_inputs) to (nodes, n_outputs)."""

    def __init__(self, n_inputs: int, n_outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight = glorot(n_inputs, n_outputs, rng)
        self.bias = torch.nn.Parameter(torch.zeros(n_outputs, dtype=torch.float32))

    def forward(self, states: SparseMatrix | torch.Tensor) -> torch.Tensor:
        """Return the new states."""
        if isinstance(states, torch.Tensor) and self.weight.shape[1] < _NARROW:
            return torch.addmm(self.bias[:, None], self.weight.T.contiguous(), states.T).T
        return (states @ self.weight).add_(self.bias)
