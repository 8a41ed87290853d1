"""Multi-stage self-training round any graph classifier."""

import dataclasses
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from skgraph_al._parameters import check_count, check_number, make_generator, seed_if_unset
from skgraph_al.classifiers._base import GraphClassifier
from skgraph_al.classifiers._problem import NodeData, Problem
from skgraph_al.classifiers._self_check import aligned_classes
from skgraph_al.graph import Influence
from skgraph_al.labels import Targets

# What X and y mean is for the inner estimator to say.
_FOLLOWED = (
    "adjacency",
    "features",
    "node_ids",
    "preprocessor",
    "classes",
    "directed",
    "scale_features",
    "error_rate",
)


class M3SClassifier(GraphClassifier):
    """Multi-stage self-supervised training, M3S (Sun, Lin and Zhu, 2020)."""

    def __init__(
        self,
        estimator: Any,
        *,
        n_stages: int = 4,
        pseudo_fraction: float = 0.3,
        self_check: bool = True,
        n_clusters: int = 200,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_stages = n_stages
        self.pseudo_fraction = pseudo_fraction
        self.self_check = self_check
        self.n_clusters = n_clusters
        self.random_state = random_state

    def __getattr__(self, name: str) -> Any:
        if name in _FOLLOWED:
            return getattr(self._checked_estimator(), name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those that describe the data, such as `classes`, go to `estimator`."""
        nested = {f"estimator__{k}" if k in _FOLLOWED else k: v for k, v in params.items()}
        return super().set_params(**nested)

    def influence(self) -> Influence:
        """Return how labels spread in the inner estimator."""
        self._node_data()
        return getattr(self, "estimator_", self.estimator).influence()

    @property
    def _n_hops(self) -> int:
        return self._checked_estimator()._n_hops

    def _checked_estimator(self) -> GraphClassifier:
        if not isinstance(self.estimator, GraphClassifier):
            raise ValueError(
                "estimator must be a skgraph_al classifier, such as GCNClassifier, got "
                f"{self.estimator!r}."
            )
        return self.estimator

    def _fit(self, problem: Problem) -> None:
        check_count("n_stages", self.n_stages, minimum=0)
        check_count("n_clusters", self.n_clusters)
        check_number("pseudo_fraction", self.pseudo_fraction, positive=True, below=1)
        seed = self.random_state
        rng = make_generator(
            getattr(self.estimator, "random_state", None) if seed is None else seed
        )
        model = seed_if_unset(clone(self.estimator), int(rng.integers(2**31)))
        model._solve(problem)
        n_nodes, n_classes = model.candidates_.shape
        quota = int(np.ceil(self.pseudo_fraction * n_nodes / n_classes / max(self.n_stages, 1)))
        targets, records = problem.targets, []
        for stage in range(1, self.n_stages + 1):
            proba = model.label_distributions_
            free = np.delete(np.arange(n_nodes), targets.nodes)
            free = free[np.argsort(-proba[free].max(axis=1), kind="stable")]
            predicted = proba.argmax(axis=1)
            nodes = np.concatenate([free[predicted[free] == k][:quota] for k in range(n_classes)])
            if self.self_check:
                aligned = aligned_classes(model.embed(), targets, self.n_clusters, rng)
                nodes = nodes[aligned[nodes] == predicted[nodes]]
            if len(nodes) == 0:
                break
            records += [(stage, node, predicted[node]) for node in nodes]
            rows = np.vstack([targets.rows, np.eye(n_classes)[predicted[nodes]]])
            weights = np.append(targets.weights, np.ones(len(nodes)))
            targets = Targets.from_rows(np.append(targets.nodes, nodes), rows, weights)
            model._solve(dataclasses.replace(problem, targets=targets))
        self.estimator_ = model
        self.pseudo_labels_ = pd.DataFrame(records, columns=["stage", "node", "label"])

    def _predict_nodes(self, data: NodeData) -> np.ndarray:
        return self.estimator_._predict_nodes(data)

    def _embed_nodes(self, data: NodeData) -> np.ndarray:
        return self.estimator_._embed_nodes(data)
