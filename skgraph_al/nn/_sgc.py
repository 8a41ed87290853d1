"""The simple graph convolution of Wu et al. (ICML 2019)."""

import numpy as np
import torch

from skgraph_al.nn._field import ReceptiveField
from skgraph_al.nn._linear import Linear, steady_transform, transform
from skgraph_al.nn._network import GraphNetwork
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
        self.n_hops = self.n_feature_hops = n_hops

    def walk_lengths(self) -> np.ndarray:
        """Return the weights of Â^k."""
        return np.eye(self.n_hops)[-1]

    def forward(self, field: ReceptiveField, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes."""
        product = transform if self.training else steady_transform
        states = product(dropout(field.features), self.linear.weight)
        for operator in field.operators:
            states = operator @ states
        return states + self.linear.bias
