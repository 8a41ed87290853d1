"""Predict, then propagate by personalised PageRank: APPNP (Gasteiger et al., ICLR 2019)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from skgraph_al.nn._linear import Linear
from skgraph_al.nn._network import GraphNetwork, ReceptiveField
from skgraph_al.nn._random import Dropout


class APPNP(GraphNetwork):
    """Z⁰ = MLP(X) through the widths in `sizes`, then Z ← (1 − a) Â Z + a Z⁰, `n_hops` times."""

    def __init__(
        self, sizes: Sequence[int], n_hops: int, restart: float, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(Linear(*pair, rng) for pair in pairwise(sizes))
        self.n_hops, self.restart = n_hops, restart

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        return self._propagate(self.layers[-1](dropout(self._hidden(field, dropout))), field)

    def embed(self, field: ReceptiveField) -> torch.Tensor:
        """Return the propagated last hidden layer, or the logits if the MLP has none."""
        if len(self.layers) == 1:
            return super().embed(field)
        return self._propagate(self._hidden(field, Dropout()), field)

    def _hidden(self, field: ReceptiveField, dropout: Dropout) -> Any:
        states: Any = field.features
        for layer in list(self.layers)[:-1]:
            states = layer(dropout(states)).relu_()
        return states

    def _propagate(self, states: torch.Tensor, field: ReceptiveField) -> torch.Tensor:
        restarts = self.restart * states
        for operator in field.operators:
            restarts = restarts[: operator.pattern.shape[0]]
            states = restarts.add(operator @ states, alpha=1 - self.restart)
        return states
