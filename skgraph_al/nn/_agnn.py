"""The attention-based graph neural network of Thekumparampil et al. (2018)."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al.graph import Graph
from skgraph_al.nn._linear import Linear
from skgraph_al.nn._network import GraphNetwork, ReceptiveField
from skgraph_al.nn._random import Dropout
from skgraph_al.nn._softmax import edge_softmax
from skgraph_al.nn._sparse import SparseMatrix, edge_products


class _UnitRows(torch.autograd.Function):
    """`torch.nn.functional.normalize` with its gradient in a third of the passes."""

    @staticmethod
    def forward(ctx: Any, states: torch.Tensor) -> torch.Tensor:
        lengths = torch.linalg.vector_norm(states, dim=1, keepdim=True)
        # ReLU can leave a row of zeros, whose cosines are then 0.
        scales = lengths.clamp_min_(1e-7).reciprocal_()
        directions = states * scales
        ctx.save_for_backward(directions, scales)
        return directions

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> torch.Tensor:
        directions, scales = ctx.saved_tensors
        along = (gradients[0] * directions).sum(dim=1, keepdim=True)
        return gradients[0].addcmul(directions, along, value=-1).mul_(scales)


class CosineAttention(torch.nn.Module):
    """P_ij = softmax over j ∈ N(i) ∪ {i} of β cos(h_i, h_j), with one learnt number β."""

    def __init__(self) -> None:
        super().__init__()
        self.beta = torch.nn.Parameter(torch.ones((), dtype=torch.float32))

    def forward(self, states: torch.Tensor, operator: SparseMatrix) -> SparseMatrix:
        """Return P, in the operator's shape."""
        cosines = edge_products(operator.pattern, _UnitRows.apply(states))
        return operator.with_values(edge_softmax(operator, self.beta * cosines))


class AGNN(GraphNetwork):
    """H = ReLU(X W0), then H ← P H once per hop, then Z = H W1.

    With `uniform_first`, the first hop has β fixed at 0, and so takes the plain mean.
    """

    def __init__(
        self,
        n_features: int,
        hidden_size: int,
        n_classes: int,
        n_hops: int,
        uniform_first: bool,
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        self.first = Linear(n_features, hidden_size, rng)
        self.layers = torch.nn.ModuleList(CosineAttention() for _ in range(n_hops - uniform_first))
        self.last = Linear(hidden_size, n_classes, rng)
        self.n_hops = n_hops

    def operator(self, graph: Graph) -> sp.csr_array:
        """Return the attention at β = 0."""
        return graph.random_walk

    def propagate(
        self, field: ReceptiveField, dropout: Dropout
    ) -> tuple[list[torch.Tensor], list[SparseMatrix]]:
        """Return the states before the first hop and after each, and each hop's attention."""
        states = [self.first(dropout(field.features)).relu_()]
        attention = []
        layers = [None] * (self.n_hops - len(self.layers)) + list(self.layers)
        for layer, operator in zip(layers, field.operators, strict=True):
            attention.append(operator if layer is None else layer(states[-1], operator))
            states.append(attention[-1] @ states[-1])
        return states, attention

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        return self.last(dropout(self.propagate(field, dropout)[0][-1]))

    def embed(self, field: ReceptiveField) -> torch.Tensor:
        """Return the states after the last hop."""
        return self.propagate(field, Dropout())[0][-1]
