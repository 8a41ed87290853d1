"""The graph linear network as a classifier."""

import numpy as np

from skgraph_al.classifiers._layered import LayeredClassifier
from skgraph_al.nn import GCN


class GLNClassifier(LayeredClassifier):
    """The graph linear network of Thekumparampil et al. (2018): softmax(Â² X W₀ W₁).

    A GCN without its ReLU. Unlike SGC it keeps one weight matrix per layer, with dropout between.

    See `GCNClassifier` for the other parameters and the attributes.

    Parameters
    ----------
    hidden_size : int, default=32
    n_layers : int, default=2
    dropout : float, default=0.5

    Examples
    --------
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = GLNClassifier(graph.adjacency, graph.features, random_state=0)
    >>> model.fit(graph.nodes[:30], graph.labels[:30]).score(graph.nodes, graph.labels) > 0.7
    True
    """

    def _build_network(self, n_features: int, n_classes: int, rng: np.random.Generator) -> GCN:
        return GCN(self._sizes(n_features, n_classes), rng, linear=True)
