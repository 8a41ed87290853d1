"""Predict, then propagate by personalised PageRank: APPNP (Gasteiger et al., ICLR 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from skgraph_al.graph import pagerank_weights
from skgraph_al.nn._field import ReceptiveField
from skgraph_al.nn._linear import Linear
from skgraph_al.nn._network import GraphNetwork
from skgraph_al.nn._random import Dropout

# A dense entry costs under a tenth of a sparse one. The limit also keeps memory linear in edges.
_DENSE_ENTRIES_PER_MESSAGE = 8
_MOST_DENSE_ENTRIES = 2**21


@dataclass(frozen=True)
class PageRankField(ReceptiveField):
    """All hops multiplied out: `scores` has a row per output node and a column per input node."""

    scores: torch.Tensor


class APPNP(GraphNetwork):
    """Z⁰ = MLP(X) through the widths in `sizes`, then Z ← (1 − a) Â Z + a Z⁰, `n_hops` times."""

    def __init__(
        self, sizes: Sequence[int], n_hops: int, restart: float, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(Linear(*pair, rng) for pair in pairwise(sizes))
        self.n_hops, self.restart = n_hops, restart

    def walk_lengths(self) -> np.ndarray:
        """Return the weights of the operator whose single step is worth all the hops."""
        return pagerank_weights(self.n_hops - 1, self.restart)

    def condense(self, field: ReceptiveField) -> ReceptiveField:
        """Return the output nodes' PageRank scores in place of the hops, if they are few."""
        first, last = field.operators[0], field.operators[-1]
        n_outputs, n_inputs = last.pattern.shape[0], first.pattern.shape[1]
        n_messages = sum(len(operator.values) for operator in field.operators)
        is_too_dense = n_outputs * n_inputs > _DENSE_ENTRIES_PER_MESSAGE * n_messages
        if is_too_dense or n_outputs * n_inputs > _MOST_DENSE_ENTRIES:
            return field
        # The recurrence, transposed: a column for each output node, going back hop by hop.
        walks = torch.eye(n_outputs, dtype=first.values.dtype, device=first.values.device)
        scores = walks.new_zeros(n_inputs, n_outputs)
        for operator in reversed(field.operators):
            scores[: len(walks)].add_(walks, alpha=self.restart)
            walks = operator.pattern.transposed_product(operator.values, walks)
            walks *= 1 - self.restart
        return PageRankField(field.features, [], field.nodes, scores.add_(walks).T.contiguous())

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        return self._propagate(self.layers[-1](self._hidden(field, dropout)), field)

    def embed(self, field: ReceptiveField) -> torch.Tensor:
        """Return the propagated last hidden layer, or the logits if the MLP has none."""
        if len(self.layers) == 1:
            return super().embed(field)
        return self._propagate(self._hidden(field, Dropout()), field)

    def _hidden(self, field: ReceptiveField, dropout: Dropout) -> Any:
        states = dropout(field.features)
        for layer in list(self.layers)[:-1]:
            states = dropout.with_relu_(layer(states))
        return states

    def _propagate(self, states: torch.Tensor, field: ReceptiveField) -> torch.Tensor:
        if isinstance(field, PageRankField):
            return (states.T @ field.scores.T).T
        restarts = self.restart * states.contiguous()
        for operator in field.operators:
            restarts = restarts[operator.pattern.outputs]
            states = restarts.add(operator @ states, alpha=1 - self.restart)
        return states
