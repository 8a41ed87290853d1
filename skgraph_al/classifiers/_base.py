"""The scikit-learn side of every graph classifier."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skgraph_al._display import ShortRepr
from skgraph_al._memory import require_memory
from skgraph_al._threads import threads_for
from skgraph_al.classifiers._problem import (
    NodeData,
    Problem,
    check_weights,
    read_nodes,
    read_problem,
    read_query,
)
from skgraph_al.graph import Influence, NodeFeatures, NodeIndex
from skgraph_al.labels import as_probabilities, soft_accuracy

_SHARED_PARAMETERS = ("adjacency", "features", "node_ids")
# The probabilities with and without the labels applied, and the candidates.
_BYTES_PER_PREDICTION = 9


class GraphClassifier(ShortRepr, ClassifierMixin, BaseEstimator, ABC):
    """Base class that owns the data contract. A subclass learns from, and predicts on, one graph.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    candidates_ : ndarray of bool, shape (n_nodes, n_classes)
        The classes that each node's labels leave possible.
    probabilities_ : ndarray of float32, shape (n_nodes, n_classes)
        The model's own output for all nodes.
    label_distributions_ : ndarray of float32, shape (n_nodes, n_classes)
        The same with the labels applied.
    transduction_ : ndarray of shape (n_nodes,)
        The likeliest class in `label_distributions_`. It never contradicts a label, unless
        `error_rate` is above 0.
    targets_ : Targets
        The labels, combined per node.
    """

    adjacency: Any
    features: Any
    node_ids: Any
    preprocessor: Any
    classes: Any
    directed: bool
    scale_features: str | None
    error_rate: float

    @abstractmethod
    def _fit(self, problem: Problem) -> None:
        """Learn, by setting attributes. Values from an earlier fit must not be changed in place."""

    @abstractmethod
    def _predict_nodes(self, data: NodeData) -> np.ndarray:
        """Return the class probabilities of all nodes."""

    @property
    @abstractmethod
    def _n_hops(self) -> int:
        """How far a label reaches in this model."""

    def _embed_nodes(self, data: NodeData) -> np.ndarray:
        """Return a vector for every node. A model with no states of its own gives probabilities."""
        return self._predict_nodes(data)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, adjacency: Any = None) -> Self:
        """Learn from the labelled nodes. If that fails, the model stays as it was.

        Parameters
        ----------
        X : array-like
            Node ids if `features` was given (node form), else all nodes' features (matrix form).
        y : array-like of shape (n_samples,) or (n_samples, n_classes)
            Hard labels, or rows that are distributions or 0/1 candidate sets. In matrix form -1,
            None, NaN or a row of zeros marks an unlabelled node.
        sample_weight : array-like of shape (n_samples,), optional
        adjacency : optional
            In matrix form, the graph, if the constructor did not get it.
        """
        draft = copy.copy(self)
        problem = read_problem(draft, X, y, sample_weight, adjacency)
        with threads_for(problem.data.graph.n_nodes):
            draft._solve(problem)
        self.__dict__ = draft.__dict__
        return self

    def _solve(self, problem: Problem) -> None:
        n_nodes, n_classes = problem.data.graph.n_nodes, len(problem.classes)
        work = f"Predicting {n_classes:,} classes for {n_nodes:,} nodes"
        require_memory(_BYTES_PER_PREDICTION * n_nodes * n_classes, work)
        self._fit(problem)
        self._data, self.classes_, self.targets_ = problem.data, problem.classes, problem.targets
        self.probabilities_ = self._predict_nodes(problem.data).astype(np.float32, copy=False)
        self.candidates_ = problem.targets.all_candidates(n_nodes)
        self.label_distributions_ = problem.targets.apply(self.probabilities_)
        self.transduction_ = problem.classes[self.label_distributions_.argmax(axis=1)]

    def predict_proba(
        self, X: Any, *, adjacency: Any = None, features: Any = None, node_ids: Any = None
    ) -> np.ndarray:
        """Return the model's own class probabilities, one row per row of `X`.

        `adjacency`, and in node form `features` and `node_ids`, describe a new or grown graph.
        """
        return as_probabilities(self._predict_rows(X, adjacency, features, node_ids))

    def predict(
        self, X: Any, *, adjacency: Any = None, features: Any = None, node_ids: Any = None
    ) -> np.ndarray:
        """Return the likeliest class of each row of `predict_proba`."""
        likeliest = self._predict_rows(X, adjacency, features, node_ids).argmax(axis=1)
        return self.classes_[likeliest]

    def _predict_rows(self, X: Any, adjacency: Any, features: Any, node_ids: Any) -> np.ndarray:
        check_is_fitted(self)
        data, rows = read_query(self, self._data, X, adjacency, features, node_ids)
        return (self.probabilities_ if data is self._data else self._predict_nodes(data))[rows]

    def score(self, X: Any, y: Any, sample_weight: Any = None, **new_graph: Any) -> float:
        """Return the accuracy on the labelled rows of `y`; see `labels.soft_accuracy`."""
        predicted = self.predict(X, **new_graph)
        weights = check_weights(sample_weight, len(predicted))
        return soft_accuracy(
            predicted, y, self.classes_, weights, allow_unlabelled=self.features is None
        )

    def embed(self, X: Any = None) -> np.ndarray:
        """Return the fitted embedding of each row of `X`, or of all nodes for None.

        For a network these are the states of its last hidden layer.
        """
        check_is_fitted(self)
        if X is None:
            return self._embed_nodes(self._data).copy()
        data, rows = read_query(self, self._data, X, None, None, None)
        return self._embed_nodes(data)[rows].copy()

    def node_index(self) -> NodeIndex:
        """Return the node ids of a model in node form, fitted or not."""
        return self._node_data().index

    def node_features(self) -> NodeFeatures:
        """Return the preprocessed, scaled features of a model in node form, fitted or not."""
        return self._node_data().features

    def influence(self) -> Influence:
        """Return how labels spread in a model in node form, fitted or not."""
        return Influence(self._node_data().graph, self._n_hops)

    def fitted_data(
        self, adjacency: Any = None, features: Any = None, node_ids: Any = None
    ) -> NodeData:
        """Return the prepared graph of the fit, or a new one as `predict` would read it.

        In matrix form, `features` is the X of `predict`.
        """
        check_is_fitted(self)
        if self.features is not None:
            no_nodes = np.empty(0, dtype=np.intp)
            return read_query(self, self._data, no_nodes, adjacency, features, node_ids)[0]
        if features is not None:
            return read_query(self, self._data, features, adjacency, None, node_ids)[0]
        if adjacency is not None or node_ids is not None:
            raise ValueError(
                "The classifier is in matrix form, so a new graph needs features=, the X that "
                "you would pass to its predict, and its nodes are row numbers."
            )
        return self._data

    def _node_data(self) -> NodeData:
        if self.features is None:
            raise ValueError(
                "Active learning needs the classifier in node form: pass features= and adjacency= "
                "to its constructor, and use node ids as X."
            )
        return getattr(self, "_data", None) or read_nodes(self, self.features, self.adjacency)

    def __sklearn_clone__(self) -> Self:
        # The graph and its features are large and never changed, so clones share them.
        parameters = {
            name: value if name in _SHARED_PARAMETERS else clone(value, safe=False)
            for name, value in self.get_params(deep=False).items()
        }
        twin = type(self)(**parameters)
        if hasattr(self, "_metadata_request"):
            twin._metadata_request = copy.deepcopy(self._metadata_request)
        return twin

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
