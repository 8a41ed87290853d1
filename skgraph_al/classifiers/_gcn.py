"""The graph convolutional network as a classifier."""

from dataclasses import dataclass

import numpy as np

from skgraph_al.classifiers._layered import LayeredClassifier
from skgraph_al.nn import GCN


@dataclass(repr=False, eq=False, kw_only=True)
class GCNClassifier(LayeredClassifier):
    """The graph convolutional network of Kipf and Welling (2017): softmax(Â ReLU(Â X W₀) W₁).

    See `GraphClassifier` for the attributes that all classifiers have.

    Parameters
    ----------
    adjacency : sparse matrix, array, torch tensor or NetworkX graph, optional
    features : array-like of shape (n_nodes, n_features) or "structure", optional
        If given, X is node ids (node form). Otherwise X is all nodes' features (matrix form).
    node_ids : array-like of shape (n_nodes,), optional
        The id of each row of `features`. By default its position.
    preprocessor : transformer, optional
        In node form, fitted on the features of all nodes.
    classes : array-like, optional
        Sorted. Fixes the columns, also of classes that have no example.
    directed : bool, default=False
        Send messages only along each edge's direction.
    scale_features : {"auto", "l1", "l2", None}, default="auto"
        "auto" suits counts, TF-IDF and dense columns on any scale. "l1" and "l2" scale each row.
    error_rate : float, default=0
        The chance that an answer is wrong. Above 0, no answer rules a class out for good.
    hidden_size : int, default=32
    n_layers : int, default=2
    dropout : float, default=0.5
    learning_rate : float, default=0.02
    weight_decay : float or "auto", default="auto"
        "auto" is 0.02 / n_classes, and less beyond 100 labels per class. Where many neighbours
        shrink the features, it also trains the first weights as if those had been scaled back up.
    max_iter : int, default=200
        The most epochs.
    tol : float or None, default=0.01
        Stop when the mean loss of 20 epochs falls by less than this. None runs every epoch.
    n_neighbors : int, "auto" or None, default="auto"
        Train on batches of the labelled nodes, up to 8 per epoch, with a sample of at most this
        many neighbours per node and hop (for APPNP, this many walks per node). "auto" is exact
        while the labelled nodes depend on at most 50,000 nodes and 4 million edges (fewer for
        GAT), and None always is. So is every prediction.
    validation : (ids, labels), optional
        Held-out nodes (positions, in matrix form) that pick the epoch by their accuracy. Unless
        `tol` is None, training then stops 100 epochs after the best one.
    soft_labels : {"distribution", "candidates"}, default="distribution"
        Train towards a soft label, or only away from the classes that it rules out.
    soft_weight : float, default=1
        The weight of a soft label or candidate set against a hard label.
    class_weight : dict or "balanced", optional
    warm_start : bool or "auto", default="auto"
        Go on from the weights of the last fit, and judge `tol` over 10 epochs. "auto" does so only
        in a `GraphActiveLearner` or an `ActiveLearningClassifier`. The other networks default to
        False.
    device : {"cpu", "cuda", "auto"}, default="cpu"
        For training and prediction. "auto" takes a GPU if there is one and the graph is large.
    random_state : int, optional
        No global generator is read or changed.
    verbose : bool, optional
        Show a progress bar. By default a long fit shows one, in a terminal or a notebook.

    Attributes
    ----------
    network_ : torch.nn.Module
    loss_curve_ : ndarray of shape (n_epochs,)
    n_iter_ : int

    Examples
    --------
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> gcn = GCNClassifier(graph.adjacency, graph.features, random_state=0)
    >>> gcn.fit(graph.nodes[:30], graph.labels[:30]).score(graph.nodes, graph.labels) > 0.7
    True
    """

    warm_start: bool | str = "auto"

    def _build_network(self, n_features: int, n_classes: int, rng: np.random.Generator) -> GCN:
        return GCN(self._sizes(n_features, n_classes), rng)
