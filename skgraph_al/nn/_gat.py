"""The graph attention network of Veličković et al. (ICLR 2018)."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import elu, leaky_relu

from skgraph_al.graph import Graph
from skgraph_al.nn._network import LayerStack
from skgraph_al.nn._random import Dropout, glorot
from skgraph_al.nn._softmax import edge_softmax
from skgraph_al.nn._sparse import SparseMatrix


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
        states = dropout(states) @ self.weight
        n_heads, n_outputs = len(self.source), operator.pattern.shape[0]
        stack = operator.pattern.per_head(n_heads)
        # Both halves of the score are computed per node, in the stack's order, and then gathered.
        sources = (states @ _per_head(self.source).T).reshape(-1)
        targets = (_per_head(self.target) @ states[:n_outputs].T).reshape(-1)
        scores = sources.index_select(0, stack.by_row[0]) + targets.index_select(0, stack.rows)
        attention = edge_softmax(operator, leaky_relu(scores, 0.2).view(n_heads, -1))
        return operator.with_values(dropout(attention)) @ states + self.bias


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

    def operator(self, graph: Graph) -> sp.csr_array:
        """Return the attention where all scores are equal."""
        return graph.random_walk


def _per_head(vectors: torch.Tensor) -> torch.Tensor:
    """Return (n_heads, n_heads × width), each head's vector in its own columns and 0 elsewhere."""
    identity = torch.eye(len(vectors), dtype=vectors.dtype, device=vectors.device)
    return (identity[:, :, None] * vectors).flatten(1)
