"""The simple graph convolution of Wu et al. (ICML 2019)."""

import numpy as np
import torch

from skgraph_al.nn._linear import Linear
from skgraph_al.nn._network import GraphNetwork, ReceptiveField
from skgraph_al.nn._random import Dropout


class SGC(GraphNetwork):
    """Z = Â^k X W + b. With no hops it is softmax regression.

    The product runs from the right, because Â^k X is dense where X is sparse.
    """

    def __init__(
        self, n_features: int, n_classes: int, n_hops: int, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.linear = Linear(n_features, n_classes, rng)
        self.n_hops = n_hops

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        states = dropout(field.features) @ self.linear.weight
        for operator in field.operators:
            states = operator @ states
        return states + self.linear.bias
