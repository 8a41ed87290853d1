"""The simple graph convolution as a classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted

from skgraph_al.classifiers._network import NetworkClassifier
from skgraph_al.classifiers._problem import Problem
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
    def intercept_(self) -> np.ndarray:
        """Each class's score for a node without features."""
        network: Any = self.network_
        return network.linear.bias.detach().double().numpy()

    def contributions(self, position: int) -> tuple[np.ndarray, np.ndarray]:
        """Split the class scores z W of the node at `position`, for z = Â^k X, in two ways.

        The probabilities are softmax(scores + `intercept_`). Each result sums over its first axis
        to the scores, the second as closely as training has converged.

        Returns
        -------
        by_node : ndarray of shape (n_nodes, n_classes)
            What each node's features add.
        by_answer : ndarray of shape (n_labelled, n_classes)
            What the labels of each of `targets_.nodes` add.
        """
        check_is_fitted(self)
        network: Any = self.network_
        operator, features = self._data.graph.normalized, self._data.features.matrix
        reach = np.zeros(operator.shape[0], dtype=np.float32)
        reach[position] = 1
        for _ in range(network.n_hops):
            reach = reach @ operator
        # Each node's class scores, and in the last column the product of its features with z.
        weights = np.column_stack([network.linear.weight.detach().numpy(), reach @ features])
        states = features @ weights
        by_node = reach[:, None] * states[:, :-1]
        for _ in range(network.n_hops):
            states = operator @ states
        states = states[self.targets_.nodes]
        return by_node, states[:, -1:] * self._duals(states[:, :-1] + self.intercept_)

    def _duals(self, logits: np.ndarray) -> np.ndarray:
        """Return α, for which W = Σ_i z_i α_iᵀ where the loss and weight decay are in balance."""
        problem = Problem(self._data, self.classes_, self.targets_)
        if (decay := self._weight_decay(problem) / self._gain**2) == 0:
            return np.zeros_like(logits)
        with torch.inference_mode(False), torch.enable_grad():
            outputs = torch.tensor(logits, dtype=torch.float32, requires_grad=True)
            loss = self._build_loss(problem, torch.device("cpu"))(outputs)
            return -torch.autograd.grad(loss, outputs)[0].double().numpy() / decay

    @property
    def _n_hops(self) -> int:
        return self.n_layers

    def _build_network(self, n_features: int, n_classes: int, rng: np.random.Generator) -> SGC:
        return SGC(n_features, n_classes, self.n_layers, rng)
