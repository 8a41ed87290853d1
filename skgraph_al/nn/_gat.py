"""The graph attention network of Veličković et al. (ICLR 2018)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import elu, leaky_relu_

from skgraph_al.graph import Graph
from skgraph_al.nn._attention import attend, row_softmax, row_softmax_gradient
from skgraph_al.nn._linear import transform
from skgraph_al.nn._network import LayerStack
from skgraph_al.nn._random import Dropout, glorot
from skgraph_al.nn._sparse import SparseMatrix

_SLOPE = 0.2


class _AdditiveSoftmax(torch.autograd.Function):
    """The attention, in the order of the heads' stack, as one step for autograd.

    `sources` and `targets` hold each node's terms of the score, with a column per head.
    """

    @staticmethod
    def forward(
        ctx: Any, sources: torch.Tensor, targets: torch.Tensor, operator: SparseMatrix
    ) -> torch.Tensor:
        stack = ctx.stack = operator.pattern.per_head(sources.shape[1])
        scores = sources.view(-1).index_select(0, stack.columns)
        scores += targets.T.flatten().index_select(0, stack.rows)
        leaky_relu_(scores, _SLOPE)
        shares = row_softmax(stack, scores - stack.over_rows("max", scores), operator.values)
        ctx.n_heads = sources.shape[1]
        ctx.save_for_backward(scores, shares)
        return shares

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        (scores, shares), stack = ctx.saved_tensors, ctx.stack
        of_scores = row_softmax_gradient(stack, shares, gradients[0])
        of_sums = torch.ops.aten.leaky_relu_backward(of_scores, scores, _SLOPE, True)
        of_sources = stack.sum_columns(of_sums).view(-1, ctx.n_heads)
        return of_sources, stack.reduce_rows("sum", of_sums).view(ctx.n_heads, -1).T, None


class GraphAttention(torch.nn.Module):
    """h'_i = Σ_j softmax_j(LeakyReLU(a_t · W h_i + a_s · W h_j)) W h_j + b, per head.

    From (input nodes, n_inputs) to (output nodes, n_heads × width), with j over N(i) ∪ {i}.
    """

    def __init__(self, n_inputs: int, width: int, n_heads: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight = glorot(n_inputs, n_heads * width, rng)
        self.target = glorot(n_heads, width, rng)
        self.source = glorot(n_heads, width, rng)
        self.bias = torch.nn.Parameter(torch.zeros(n_heads * width, dtype=torch.float32))

    def forward(
        self, states: SparseMatrix | torch.Tensor, operator: SparseMatrix, dropout: Dropout
    ) -> torch.Tensor:
        """Return the new states of the operator's output nodes."""
        states = transform(dropout(states), self.weight).contiguous()
        n_heads = len(self.source)
        # Both terms of a score are computed per node, and then gathered.
        terms = states @ _per_head(torch.stack([self.source, self.target]))
        sources, targets = terms.chunk(2, dim=1)
        sources = sources.contiguous()

        def attention(block: SparseMatrix) -> torch.Tensor:
            shares = dropout(_AdditiveSoftmax.apply(sources, targets[block.pattern.outputs], block))
            return shares if n_heads == 1 else shares.view(n_heads, -1)

        return attend(operator, attention, states, n_heads) + self.bias


class GAT(LayerStack):
    """Attention layers of `n_heads` heads with ELU between them; the last has a single head.

    `sizes` holds the number of features, each hidden layer's width per head, and the classes.
    """

    def __init__(self, sizes: Sequence[int], n_heads: int, rng: np.random.Generator) -> None:
        layers, n_inputs = [], sizes[0]
        for width in sizes[1:-1]:
            layers.append(GraphAttention(n_inputs, width, n_heads, rng))
            n_inputs = n_heads * width
        super().__init__([*layers, GraphAttention(n_inputs, sizes[-1], 1, rng)], elu)
        self.bytes_per_message = 75 * n_heads

    def operator(self, graph: Graph) -> sp.csr_array:
        """Return the attention where all scores are equal."""
        return graph.random_walk


def _per_head(vectors: torch.Tensor) -> torch.Tensor:
    """From (2, n_heads, width), return a column per vector, which is 0 outside its head's rows."""
    return torch.diag_embed(vectors.permute(2, 0, 1), dim1=0, dim2=3).flatten(2).flatten(0, 1)
