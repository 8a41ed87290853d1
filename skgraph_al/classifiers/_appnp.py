"""Prediction, then personalised PageRank, as a classifier."""

from dataclasses import dataclass

import numpy as np

from skgraph_al._parameters import check_count, check_number
from skgraph_al.classifiers._layered import LayeredClassifier
from skgraph_al.graph import Influence
from skgraph_al.nn import APPNP


@dataclass(repr=False, eq=False, kw_only=True)
class APPNPClassifier(LayeredClassifier):
    """APPNP (Gasteiger et al., 2019): an MLP whose logits spread by personalised PageRank.

    See `GCNClassifier` for the other parameters and the attributes.

    Parameters
    ----------
    hidden_size : int, default=32
    n_layers : int, default=2
        Of the MLP.
    n_hops : int, default=10
        Steps of Z ← (1 − restart) Â Z + restart Z⁰.
    restart : float, default=0.1
    dropout : float, default=0.5

    Examples
    --------
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = APPNPClassifier(graph.adjacency, graph.features, random_state=0)
    >>> model.fit(graph.nodes[:30], graph.labels[:30]).score(graph.nodes, graph.labels) > 0.7
    True
    """

    n_hops: int = 10
    restart: float = 0.1

    def influence(self) -> Influence:
        """Return how labels spread in this model: by personalised PageRank."""
        self._check_parameters()
        return Influence.pagerank(self._node_data().graph, self.n_hops, self.restart)

    @property
    def _n_hops(self) -> int:
        return self.n_hops

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("n_hops", self.n_hops)
        check_number("restart", self.restart, below=1)

    def _build_network(self, n_features: int, n_classes: int, rng: np.random.Generator) -> APPNP:
        return APPNP(self._sizes(n_features, n_classes), self.n_hops, self.restart, rng)
