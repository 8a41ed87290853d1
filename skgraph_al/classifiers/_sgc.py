"""The simple graph convolution as a classifier."""

from dataclasses import dataclass

import numpy as np

from skgraph_al.classifiers._network import NetworkClassifier
from skgraph_al.nn import SGC


@dataclass(repr=False, eq=False, kw_only=True)
class SGCClassifier(NetworkClassifier):
    """The simple graph convolution of Wu et al. (2019): softmax(Â^k X W).

    See `GCNClassifier` for the other parameters and the attributes.

    Parameters
    ----------
    n_layers : int, default=2
        The number of hops, k.
    dropout : float, default=0
        On the features.
    learning_rate : float, default=0.2
    weight_decay : float or "auto", default="auto"
        "auto" is 0.002 / n_classes.

    Examples
    --------
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = SGCClassifier(graph.adjacency, graph.features, random_state=0)
    >>> model.fit(graph.nodes[:30], graph.labels[:30]).score(graph.nodes, graph.labels) > 0.7
    True
    """

    n_layers: int = 2
    dropout: float = 0.0
    learning_rate: float = 0.2

    _DECAY = 0.002

    @property
    def _n_hops(self) -> int:
        return self.n_layers

    def _build_network(self, n_features: int, n_classes: int, rng: np.random.Generator) -> SGC:
        return SGC(n_features, n_classes, self.n_layers, rng)
