"""The graph convolutional network as a classifier."""

import numpy as np

from skgraph_al.classifiers._network import NetworkClassifier
from skgraph_al.nn import GCN


class GCNClassifier(NetworkClassifier):
    """DOC"""

    def _build_network(self, n_features: int, n_classes: int, rng: np.random.Generator) -> GCN:
        return GCN([n_features, *[self.hidden_size] * (self.n_layers - 1), n_classes], rng)
