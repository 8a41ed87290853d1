"""The attention-based graph neural network of Thekumparampil et al. (2018)."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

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


class _UnitRows(NamedTuple):
    """Some states, outside autograd, as `directions` that are one long and their `scales`."""

    directions: torch.Tensor
    scales: torch.Tensor

    @classmethod
    def of(cls, states: torch.Tensor) -> "_UnitRows":
        values = states.detach()
        lengths = torch.linalg.vector_norm(values, dim=1, keepdim=True)
        # ReLU can leave a row of zeros, whose cosines are then 0.
        scales = lengths.clamp_min_(1e-7).reciprocal_()
        return cls(values * scales, scales)


class _Softmax:
    """The attention `shares` on an operator, and their gradient."""

    def __init__(self, rows: _UnitRows, beta: torch.Tensor, operator: SparseMatrix) -> None:
        self._rows, self._beta = rows, beta.clamp(-_LARGEST_BETA, _LARGEST_BETA)
        pattern = self.pattern = operator.pattern
        self._targets = rows.directions[pattern.outputs]
        self._cosines = pattern.sampled_product(self._targets, rows.directions)
        self.shares = row_softmax(pattern, self._beta * self._cosines, operator.values)

    def gradients(self, of_shares: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the gradients of the states and of β."""
        pattern, (directions, scales) = self.pattern, self._rows
        of_scores = row_softmax_gradient(pattern, self.shares, of_shares)
        result = pattern.transposed_product(of_scores, self._targets)
        result[pattern.outputs].add_(pattern.product(of_scores, directions))
        result -= directions * (result * directions).sum(dim=1, keepdim=True)
        return result.mul_(self._beta * scales), of_scores.dot(self._cosines)


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Any, beta: Any, rows: Any, operator: Any) -> torch.Tensor:
        ctx.softmax = _Softmax(rows, beta, operator)
        return ctx.softmax.shares.detach()

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return *ctx.softmax.gradients(gradients[0]), None, None


class _Hop(torch.autograd.Function):
    """Attention and the sum as one step for autograd, whose steps outlast a small graph's work."""

    @staticmethod
    def forward(ctx: Any, states: Any, beta: Any, operator: Any) -> torch.Tensor:
        states = states.detach()
        softmax = _Softmax(_UnitRows.of(states), beta, operator)
        ctx.operands = states, softmax
        return softmax.pattern.product(softmax.shares, states)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (states, softmax), gradient = ctx.operands, gradients[0].contiguous()
        of_states, of_beta = softmax.gradients(softmax.pattern.sampled_product(gradient, states))
        of_states += softmax.pattern.transposed_product(softmax.shares, gradient)
        return of_states, of_beta, None


class CosineAttention(torch.nn.Module):
    """H' = P H, where P_ij = softmax over j ∈ N(i) ∪ {i} of β cos(h_i, h_j), and β is learnt."""

    def __init__(self) -> None:
        super().__init__()
        self.beta = torch.nn.Parameter(torch.ones((), dtype=torch.float32))

    def attention(self, states: torch.Tensor) -> Callable[[SparseMatrix], torch.Tensor]:
        """Return a function that gives the values of P on an operator."""
        return partial(_Attention.apply, states, self.beta, _UnitRows.of(states))

    def forward(self, states: torch.Tensor, operator: SparseMatrix) -> torch.Tensor:
        """Return the new states of the operator's output nodes."""
        if self.training:  # nothing watches the messages
            return _Hop.apply(states, self.beta, operator)
        return attend(operator, self.attention(states), states)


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
        self.n_hops, self.bytes_per_message = n_hops, 60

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
