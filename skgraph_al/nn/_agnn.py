"""The attention-based graph neural network of Thekumparampil et al. (2018)."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al.graph import Graph
from skgraph_al.nn._attention import attend, row_softmax, row_softmax_gradient
from skgraph_al.nn._field import ReceptiveField
from skgraph_al.nn._linear import Linear
from skgraph_al.nn._network import GraphNetwork
from skgraph_al.nn._random import Dropout
from skgraph_al.nn._sparse import SparseMatrix

# Cosines lie in [-1, 1], so below this |β| their softmax needs no shift to stay within float32.
_LARGEST_BETA = 50.0


class _CosineSoftmax(torch.autograd.Function):
    """The attention as one step for autograd, whose own steps take longer than the arithmetic.

    `directions` are the `states` times `scales`, which make each row one long.
    """

    @staticmethod
    def forward(
        ctx: Any,
        states: torch.Tensor,
        beta: torch.Tensor,
        directions: torch.Tensor,
        scales: torch.Tensor,
        operator: SparseMatrix,
    ) -> torch.Tensor:
        pattern, beta = operator.pattern, beta.clamp(-_LARGEST_BETA, _LARGEST_BETA)
        cosines = pattern.sampled_product(directions[pattern.outputs], directions)
        shares = row_softmax(pattern, beta * cosines, operator.values)
        ctx.operands = pattern, beta, directions, scales, cosines
        ctx.save_for_backward(shares)
        return shares

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        pattern, beta, directions, scales, cosines = ctx.operands
        of_scores = row_softmax_gradient(pattern, ctx.saved_tensors[0], gradients[0])
        of_beta = of_scores.dot(cosines)
        of_directions = pattern.transposed_product(of_scores, directions[pattern.outputs])
        of_directions[pattern.outputs].add_(pattern.product(of_scores, directions))
        along = (of_directions * directions).sum(dim=1, keepdim=True)
        return of_directions.sub_(directions * along).mul_(beta * scales), of_beta, None, None, None


class CosineAttention(torch.nn.Module):
    """H' = P H, where P_ij = softmax over j ∈ N(i) ∪ {i} of β cos(h_i, h_j), and β is learnt."""

    def __init__(self) -> None:
        super().__init__()
        self.beta = torch.nn.Parameter(torch.ones((), dtype=torch.float32))

    def attention(self, states: torch.Tensor) -> Callable[[SparseMatrix], torch.Tensor]:
        """Return a function that gives the values of P on an operator."""
        values = states.detach()
        # ReLU can leave a row of zeros, whose cosines are then 0.
        lengths = torch.linalg.vector_norm(values, dim=1, keepdim=True)
        scales = lengths.clamp_min_(1e-7).reciprocal_()
        return partial(_CosineSoftmax.apply, states, self.beta, values * scales, scales)

    def forward(self, states: torch.Tensor, operator: SparseMatrix) -> torch.Tensor:
        """Return the new states of the operator's output nodes."""
        return attend(operator, self.attention(states), states)


class AGNN(GraphNetwork):
    """H = ReLU(X W0), then H ← P H once per hop, then Z = H W1.

    With `uniform_first`, the first hop has β fixed at 0, and so takes the plain mean.
    """

    averages_features = True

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

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        return self.last(dropout(self._propagate(field, dropout)))

    def embed(self, field: ReceptiveField) -> torch.Tensor:
        """Return the states after the last hop."""
        return self._propagate(field, Dropout())

    def attention(self, field: ReceptiveField) -> list[sp.csr_array]:
        """Return each hop's P."""
        states, matrices = self.first(field.features).relu_(), []
        for layer, operator in self._hops(field):
            values = operator.values if layer is None else layer.attention(states)(operator)
            matrices.append(operator.pattern.to_scipy(values))
            states = operator.with_values(values) @ states
        return matrices

    def _propagate(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        states = self.first(dropout(field.features)).relu_()
        for layer, operator in self._hops(field):
            states = operator @ states if layer is None else layer(states, operator)
        return states

    def _hops(self, field: ReceptiveField) -> Iterator[tuple[Any, SparseMatrix]]:
        layers = [None] * (self.n_hops - len(self.layers)) + list(self.layers)
        return zip(layers, field.operators, strict=True)
