"""The graph attention network as a classifier."""

from dataclasses import dataclass

import numpy as np

from skgraph_al.classifiers._layered import LayeredClassifier
from skgraph_al.nn import GAT


@dataclass(repr=False, eq=False, kw_only=True)
class GATClassifier(LayeredClassifier):
    """The graph attention network of Veličković et al. (2018).

    See `GCNClassifier` for the other parameters and the attributes.

    Parameters
    ----------
    hidden_size : int, default=8
        The width of each head.
    n_heads : int, default=8
        In each hidden layer. The output layer has one.
    n_layers : int, default=2
    dropout : float, default=0.4
        On each layer's input and on its attention.
    weight_decay : float or "auto", default="auto"
        "auto" is 0.05 / n_classes.

    Examples
    --------
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = GATClassifier(graph.adjacency, graph.features, random_state=0)
    >>> model.fit(graph.nodes[:30], graph.labels[:30]).score(graph.nodes, graph.labels) > 0.7
    True
    """

    hidden_size: int = 8
    n_heads: int = 8
    dropout: float = 0.4

    _DECAY = 0.05

    @property
    def _width(self) -> int:
        return self.hidden_size * self.n_heads

    def _build_network(self, n_features: int, n_classes: int, rng: np.random.Generator) -> GAT:
        return GAT(self._sizes(n_features, n_classes), self.n_heads, rng)
