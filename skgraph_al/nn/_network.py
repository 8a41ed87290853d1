"""What a network must provide."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al.graph import Graph
from skgraph_al.nn._field import ReceptiveField
from skgraph_al.nn._random import Dropout


class GraphNetwork(torch.nn.Module):
    """A network for the shared training loop: `n_hops` rounds of messages, then class scores.

    Its first parameter must be the weights that read the features.

    Attributes
    ----------
    n_hops : int
    n_feature_hops : int
        How many of the first hops are linear in the features. For training on dense features they
        may be applied beforehand, and `forward` then gets that many fewer operators.
    is_local : bool
        Whether `n_hops` hops decide a node's output, so that part of the graph is enough.
    bytes_per_message : int
        About what a training step holds for each entry of an operator.
    """

    n_hops: int
    n_feature_hops = 0
    is_local = True
    bytes_per_message = 16

    def operator(self, graph: Graph) -> sp.csr_array:
        """Return the matrix whose entry (i, j) weighs the message from j to i."""
        return graph.normalized

    def field(
        self, nodes: np.ndarray | None, graph: Graph, features: Any, device: torch.device
    ) -> ReceptiveField:
        """Return what `forward` needs for the distinct `nodes`, or for all nodes for None."""
        operator = self.operator(graph)
        if nodes is None:
            return ReceptiveField.whole(operator, self.n_hops, features, device)
        return ReceptiveField.of(nodes, [operator.__getitem__] * self.n_hops, features, device)

    def walk_lengths(self) -> np.ndarray | None:
        """Return weights c if one operator, Σ_t c[t − 1] Â^t, can stand for all hops."""
        return None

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
    """One layer per hop, each called as `layer(states, operator, dropout)`.

    The operator is None for a hop that has been applied to the features.
    """

    def __init__(
        self, layers: Iterable[torch.nn.Module], activation: Callable[[Any], Any] | None
    ) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(layers)
        self.activation = activation
        self.n_hops = len(self.layers)

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        return self._states(field, dropout, self.n_hops)

    def embed(self, field: ReceptiveField) -> torch.Tensor:
        """Return the last layer's input, or a single layer's output."""
        return self._states(field, Dropout(), max(self.n_hops - 1, 1))

    def _states(self, field: ReceptiveField, dropout: Dropout, n_layers: int) -> torch.Tensor:
        states: Any = field.features
        operators = [None] * (self.n_hops - len(field.operators)) + field.operators
        for depth, layer, operator in zip(range(n_layers), self.layers, operators, strict=False):
            states = layer(states, operator, dropout)
            if self.activation and depth < self.n_hops - 1:
                states = self.activation(states)
        return states
