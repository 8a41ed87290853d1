"""The attention-based graph neural network as a classifier."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from sklearn.utils.validation import check_is_fitted

from skgraph_al.classifiers._attention import class_relevance, edge_relevance
from skgraph_al.classifiers._layered import LayeredClassifier
from skgraph_al.labels import read_labels
from skgraph_al.nn import AGNN


@dataclass(repr=False, eq=False, kw_only=True)
class AGNNClassifier(LayeredClassifier):
    """AGNN (Thekumparampil et al., 2018): attention by the cosine of two nodes' states.

    See `GCNClassifier` for the other parameters and attributes.

    Parameters
    ----------
    hidden_size : int, default=32
    n_layers : int, default=3
        The number of propagation layers. Each has one learnt number, β.
    uniform_first : bool, default=False
        Fix the first layer's β at 0, as the paper does on Cora.
    dropout : float, default=0.5

    Attributes
    ----------
    betas_ : ndarray of shape (n_layers,)

    Examples
    --------
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = AGNNClassifier(graph.adjacency, graph.features, random_state=0)
    >>> model.fit(graph.nodes[:30], graph.labels[:30]).score(graph.nodes, graph.labels) > 0.7
    True
    >>> relevance = model.class_relevance().to_numpy()
    >>> relevance.argmax(axis=1).tolist()  # each class attends most to itself
    [0, 1, 2]
    """

    n_layers: int = 3
    uniform_first: bool = False

    @property
    def betas_(self) -> np.ndarray:
        """Each propagation layer's β. At 0 a layer takes the plain mean over neighbours."""
        network: Any = self.network_
        learnt = [layer.beta.item() for layer in network.layers]
        return np.array([0.0] * (network.n_hops - len(learnt)) + learnt)

    def attention(self) -> list[sp.csr_array]:
        """Return each layer's attention on the training graph, by node position.

        Entry (i, j) is the share that node i takes from node j, so each row sums to 1.
        """
        check_is_fitted(self)
        network: Any = self.network_
        data = self._data
        field = network.field(None, data.graph, self._inputs(data), torch.device("cpu"))
        with torch.no_grad():
            return network.attention(field)

    def edge_relevance(self, layer: int = -1, self_loops: bool = False) -> pd.DataFrame:
        """Return every edge, from the most relevant to the least.

        The columns are the `source` and `target` node ids, `attention`, and `relevance`, which is
        0 where the target attends to the source as it would with β = 0, and −1 for not at all.
        `head` and `tail` of the table are the most and the least relevant edges. See
        `class_relevance` for the parameters.
        """
        edges = self._edges(layer, self_loops)
        ends = {end: self._data.index.ids(edges[end].to_numpy()) for end in ("source", "target")}
        return edges.assign(**ends)

    def class_relevance(
        self, labels: Any = None, layer: int = -1, self_loops: bool = False
    ) -> pd.DataFrame:
        """Return the mean relevance of edges from each class (columns) to each class (rows).

        Parameters
        ----------
        labels : array-like of shape (n_nodes,), optional
            The true classes, with -1, None or NaN where unknown. By default `transduction_`.
        layer : int, default=-1
            A position in `attention()`.
        self_loops : bool, default=False
            Count each node's attention to itself. Its cosine is always 1, so that lifts the
            diagonal whatever the model has learnt.
        """
        edges, rows = self._edges(layer, self_loops), self.label_distributions_
        if labels is not None:
            rows = read_labels(labels, self.classes_, allow_unlabelled=True).rows
        if len(rows) != self._data.graph.n_nodes:
            raise ValueError(
                f"labels must cover all {self._data.graph.n_nodes} nodes, got {len(rows)}. Mark "
                "an unknown class with -1."
            )
        codes = np.where(rows.any(axis=1), rows.argmax(axis=1), -1)
        return class_relevance(edges, codes, self.classes_)

    def _edges(self, layer: int, self_loops: bool) -> pd.DataFrame:
        layers = self.attention()
        if not isinstance(layer, Integral) or not -len(layers) <= layer < len(layers):
            raise ValueError(f"layer must be from 0 to {len(layers) - 1}, or -1, got {layer!r}.")
        return edge_relevance(layers[layer], self._data.graph.random_walk, bool(self_loops))

    def _build_network(self, n_features: int, n_classes: int, rng: np.random.Generator) -> AGNN:
        if self.uniform_first not in (True, False):
            raise ValueError(f"uniform_first must be True or False, got {self.uniform_first!r}.")
        return AGNN(n_features, self.hidden_size, n_classes, self.n_layers, self.uniform_first, rng)
