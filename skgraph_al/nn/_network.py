"""What a network must provide, and the part of the graph that it runs on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al.graph import Graph
from skgraph_al.nn._random import Dropout
from skgraph_al.nn._sparse import SparseMatrix, as_operand


@dataclass(frozen=True)
class ReceptiveField:
    """The inputs that decide a network's output at some nodes, and nothing else.

    The operators are sliced from the whole graph's, so outputs and gradients are exact.

    Attributes
    ----------
    features : SparseMatrix or Tensor
        One row per input of the first operator.
    operators : list of SparseMatrix
        One per hop, of shape (outputs, inputs). An operator's outputs are its first inputs. Every
        message of a network passes through `operator @ states`, for attention after
        `operator.with_values`, so a subclass put in their place can watch or gate each edge.
    """

    features: SparseMatrix | torch.Tensor
    operators: list[SparseMatrix]

    @classmethod
    def of(
        cls,
        nodes: np.ndarray | None,
        network: "GraphNetwork",
        graph: Graph,
        features: Any,
        device: torch.device,
    ) -> "ReceptiveField":
        """Return the field of the distinct `nodes`, or of all nodes for None."""
        whole = network.operator(graph)
        if nodes is None:
            return cls(as_operand(features, device), [as_operand(whole, device)] * network.n_hops)
        operators: list[SparseMatrix] = []
        for _ in range(network.n_hops):
            operator, nodes = _slice(whole, nodes)
            operators.insert(0, SparseMatrix.from_scipy(operator, device))
        return cls(as_operand(features[nodes], device), operators)


class GraphNetwork(torch.nn.Module):
    """A network for the shared training loop: `n_hops` rounds of messages, then class scores."""

    n_hops: int

    def operator(self, graph: Graph) -> sp.csr_array:
        """Return the matrix whose entry (i, j) weighs the message from j to i."""
        return graph.normalized

    def field(
        self, nodes: np.ndarray | None, graph: Graph, features: Any, device: torch.device
    ) -> ReceptiveField:
        """Return what `forward` needs for the distinct `nodes`, or for all nodes for None."""
        return ReceptiveField.of(nodes, self, graph, features, device)

    def condense(self, field: ReceptiveField) -> ReceptiveField:
        """Return a field with the same outputs that is quicker to run again and again.

        It need not pass its messages through `operators`.
        """
        return field

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        raise NotImplementedError

    def embed(self, field: ReceptiveField) -> torch.Tensor:
        """Return the last hidden states on a field of all nodes; the logits if there are none."""
        return self(field, Dropout())


class LayerStack(GraphNetwork):
    """One layer per hop, each called as `layer(states, operator, dropout)`."""

    def __init__(
        self, layers: Iterable[torch.nn.Module], activation: Callable[[Any], Any] | None
    ) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(layers)
        self.activation = activation
        self.n_hops = len(self.layers)

    def states(self, field: ReceptiveField, dropout: Dropout) -> list[torch.Tensor]:
        """Return each layer's output, activated but for the last."""
        states: list[Any] = [field.features]
        for layer, operator in zip(self.layers, field.operators, strict=True):
            output = layer(states[-1], operator, dropout)
            is_hidden = len(states) < self.n_hops
            states.append(self.activation(output) if is_hidden and self.activation else output)
        return states[1:]

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        return self.states(field, dropout)[-1]

    def embed(self, field: ReceptiveField) -> torch.Tensor:
        """Return the last layer's input, or a single layer's output."""
        return self.states(field, Dropout())[-2:][0]


def _slice(operator: sp.csr_array, outputs: np.ndarray) -> tuple[sp.csr_array, np.ndarray]:
    """Return the rows of `outputs` over the columns that they use, and those columns' nodes."""
    rows = operator[outputs]
    is_neighbor = np.zeros(operator.shape[1], dtype=bool)
    is_neighbor[rows.indices] = True
    is_neighbor[outputs] = False
    inputs = np.concatenate([outputs, np.flatnonzero(is_neighbor)])
    column_of = np.empty(operator.shape[1], dtype=rows.indices.dtype)
    column_of[inputs] = np.arange(len(inputs))
    shape = len(outputs), len(inputs)
    return sp.csr_array((rows.data, column_of[rows.indices], rows.indptr), shape=shape), inputs
