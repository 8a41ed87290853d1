"""The default learner: Bayesian softmax regression on diffused features."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from skgraph_al._memory import require_memory, row_blocks
from skgraph_al._parameters import check_choice, check_count, check_number
from skgraph_al._tensors import as_tensor, check_device, usable_device
from skgraph_al._threads import threads_for
from skgraph_al.classifiers._base import GraphClassifier
from skgraph_al.classifiers._problem import NodeData, Problem
from skgraph_al.graph import Influence, Memo
from skgraph_al.linear import (
    N_STEPS,
    RESTART,
    VIEWS,
    NodeViews,
    SoftmaxLikelihood,
    fit_posterior,
    node_views,
)

# Three float64 copies of a labelled node's views.
_NUMBERS_PER_LABEL = 700


class DiffusionClassifier(GraphClassifier):
    """Softmax regression with a posterior, on three views of each node. It needs no tuning.

    The views are the node's own features, its neighbours', and those that personalised PageRank
    gathers. They are computed once per graph, so a refit takes milliseconds. The answers decide
    how much each view counts and how confident the probabilities are.

    See `GraphClassifier` for the attributes that all classifiers have.

    Parameters
    ----------
    adjacency, features, node_ids, preprocessor, classes, directed, scale_features, error_rate
        As for `GCNClassifier`.
    view_variances : "auto" or dict, default="auto"
        The prior variance of the weights on the views "diffused", "neighbors" and "own". A larger
        one regularises less, and a view left out is not used. "auto" raises the marginal
        likelihood of the answers.
    max_iter : int, default=200
        The most L-BFGS iterations.
    tol : float or None, default=1e-7
        Stop when the loss falls by less than this share. None goes on while it falls at all.
    device : {"cpu", "cuda", "auto"}, default="cpu"
        Where features are propagated and nodes are scored. The fit itself is small, and stays on
        the CPU.
    random_state : int, optional
        Unused, since the fit is deterministic. Accepted so that classifiers can be swapped.
    verbose : bool, optional
        Show the preparation's progress. By default only to a person, after two seconds.

    Attributes
    ----------
    view_variances_ : dict
    posterior_ : Posterior
        The weights, their covariance and the sharpness that calibrates the probabilities.
    intercept_ : ndarray of shape (n_classes,)
    n_iter_ : int

    Examples
    --------
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = DiffusionClassifier(graph.adjacency, graph.features)
    >>> model.fit(graph.nodes[:30], graph.labels[:30]).score(graph.nodes, graph.labels) > 0.7
    True
    """

    # A "no" is exact evidence for this model; a soft label would feed it its own old guess.
    learns_no_as_set = True

    def __init__(
        self,
        adjacency: Any = None,
        features: Any = None,
        *,
        node_ids: Any = None,
        preprocessor: Any = None,
        classes: Any = None,
        directed: bool = False,
        scale_features: str | None = "auto",
        error_rate: float = 0.0,
        view_variances: Mapping[str, float] | str = "auto",
        max_iter: int = 200,
        tol: float | None = 1e-7,
        device: Any = "cpu",
        random_state: Any = None,
        verbose: bool | None = None,
    ) -> None:
        self.adjacency = adjacency
        self.features = features
        self.node_ids = node_ids
        self.preprocessor = preprocessor
        self.classes = classes
        self.directed = directed
        self.scale_features = scale_features
        self.error_rate = error_rate
        self.view_variances = view_variances
        self.max_iter = max_iter
        self.tol = tol
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def influence(self) -> Influence:
        """Return personalised PageRank, by which the main view gathers."""
        return Influence.pagerank(self._node_data().graph, N_STEPS, RESTART)

    def contributions(self, position: int) -> tuple[np.ndarray, np.ndarray]:
        """Split the class scores of the node at `position` in two ways.

        The probabilities are softmax(scores + `intercept_`). Each result sums over its first
        axis to the scores, the second as closely as `tol` allows.

        Returns
        -------
        by_node : ndarray of shape (n_nodes, n_classes)
            What each node's features add.
        by_answer : ndarray of shape (n_labelled, n_classes)
            What the labels of each of `targets_.nodes` add.
        """
        check_is_fitted(self)
        data, views, posterior = self._data, self._views, self.posterior_
        by_node = views.sources(data.graph, data.features.matrix, position, posterior.weights)
        row = views.matrix[position] * posterior.variances[views.groups]
        similarities = views.matrix[self.targets_.nodes, :-1] @ row[:-1]
        by_answer = similarities[:, None] * posterior.duals
        return posterior.sharpness * by_node, posterior.sharpness * by_answer

    @property
    def _n_hops(self) -> int:
        return N_STEPS

    def _fit(self, problem: Problem) -> None:
        check_count("max_iter", self.max_iter)
        check_number("tol", 0 if self.tol is None else self.tol)
        check_device(self.device, 0)
        data, targets = problem.data, problem.targets
        n_numbers = len(targets.nodes) * (_NUMBERS_PER_LABEL + 10 * len(problem.classes))
        require_memory(8 * n_numbers, f"Learning from {len(targets.nodes):,} labelled nodes")
        views = self._views = node_views(
            data.graph, data.features, self._device(data), self.verbose
        )
        with threads_for(len(targets.nodes)):
            posterior = self.posterior_ = fit_posterior(
                views.matrix[targets.nodes],
                SoftmaxLikelihood(targets),
                views.groups,
                self._priors(views),
                tol=self.tol or 0.0,
                max_iter=self.max_iter,
            )
        self.view_variances_ = dict(zip(VIEWS, posterior.variances.tolist(), strict=False))
        self.intercept_ = posterior.sharpness * posterior.weights[-1]
        self.n_iter_ = max(posterior.n_iter, 1)

    def _priors(self, views: NodeViews) -> np.ndarray:
        if not isinstance(self.view_variances, Mapping):
            check_choice("view_variances", self.view_variances, ("auto",))
            return views.priors
        for name, variance in self.view_variances.items():
            check_choice("Each key of view_variances", name, VIEWS)
            check_number(f"view_variances[{name!r}]", variance)
        given = [self.view_variances.get(name, 0.0) for name in VIEWS]
        return np.maximum([[*given, views.priors[0, -1]]], 1e-12)

    def _predict_nodes(self, data: NodeData) -> np.ndarray:
        weights = (self.posterior_.sharpness * self.posterior_.weights).astype(np.float32)
        columns, device = self._columns(data), self._device(data)
        if device.type != "cpu":
            owner = self._views if data is self._data else Memo()
            resident = owner.derived(device, lambda: as_tensor(columns, device))
            return (resident @ as_tensor(weights, device)).softmax(dim=1).cpu().numpy()
        probabilities = np.empty((len(columns), weights.shape[1]), dtype=np.float32)
        for rows in row_blocks(*columns.shape):
            # Classes run along the first axis, where reductions over few of them are fast.
            probabilities[rows] = softmax(weights.T @ columns[rows].T, axis=0).T
        return probabilities

    def _embed_nodes(self, data: NodeData) -> np.ndarray:
        scales = np.sqrt(self.posterior_.variances[self._views.groups], dtype=np.float32)
        return self._columns(data)[:, :-1] * scales[:-1]

    def _columns(self, data: NodeData) -> np.ndarray:
        if data is self._data:
            return self._views.matrix
        return self._views.transform(
            data.graph, data.features.matrix, self._device(data), self.verbose
        )

    def _device(self, data: NodeData) -> torch.device:
        # A step of the propagation, on as many columns as the widest view has.
        return usable_device(self.device, data.graph.adjacency.nnz * VIEWS["diffused"].width)
