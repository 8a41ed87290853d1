"""The attention-based graph neural network as a classifier."""

from dataclasses import dataclass

import numpy as np

from skgraph_al.classifiers._network import NetworkClassifier
from skgraph_al.nn import AGNN


@dataclass(repr=False, eq=False, kw_only=True)
class AGNNClassifier(NetworkClassifier):
    """AGNN (Thekumparampil et al., 2018): attention by the cosine of two nodes' states.

    Parameters
    ----------
    hidden_size : int, default=32
    n_layers : int, default=3
        The number of propagation layers. Each has one learnt number, β.
    uniform_first : bool, default=False
        Fix the first layer's β at 0, as the paper does on Cora.
    dropout : float, default=0.5

    See `GCNClassifier` for the other parameters and the attributes.

    Examples
    --------
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = AGNNClassifier(graph.adjacency, graph.features, random_state=0)
    >>> model.fit(graph.nodes[:30], graph.labels[:30]).score(graph.nodes, graph.labels) > 0.7
    True
    """

    hidden_size: int = 32
    n_layers: int = 3
    uniform_first: bool = False
    dropout: float = 0.5

    @property
    def _n_hops(self) -> int:
        return self.n_layers

    def _build_network(self, n_features: int, n_classes: int, rng: np.random.Generator) -> AGNN:
        return AGNN(n_features, self.hidden_size, n_classes, self.n_layers, self.uniform_first, rng)
