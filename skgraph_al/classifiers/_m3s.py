"""Multi-stage self-training round any graph classifier."""

import dataclasses
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from skgraph_al._parameters import check_count, check_number, make_generator, seed_if_unset
from skgraph_al._progress import progress
from skgraph_al.classifiers._base import GraphClassifier
from skgraph_al.classifiers._problem import NodeData, Problem
from skgraph_al.classifiers._pseudo_labels import class_shares, most_confident, with_pseudo_labels
from skgraph_al.classifiers._self_check import aligned_classes
from skgraph_al.classifiers._validation import read_validation
from skgraph_al.graph import Influence

# What X and y mean is for the inner estimator to say.
_FOLLOWED = (
    "adjacency",
    "features",
    "node_ids",
    "preprocessor",
    "classes",
    "directed",
    "device",
    "scale_features",
    "error_rate",
)


class M3SClassifier(GraphClassifier):
    """Multi-stage self-supervised training, M3S (Sun, Lin and Zhu, 2020).

    Each stage gives the surest nodes of each class their predicted label, and fits again. A node
    is only taken if its cluster of embeddings lies nearest to that same class. A node that has an
    answer of any kind keeps it, and gets no pseudo-label. Pseudo-labels are no answers: they stay
    out of `targets_` and `candidates_`, so a strategy may still ask about their nodes.

    See `GraphClassifier` for the attributes that all classifiers have.

    Parameters
    ----------
    estimator : graph classifier
        Any of this library's, in either form. It holds the graph, `classes` and `error_rate`.
    n_stages : int, default=3
    pseudo_fraction : float, default=0.5
        The share of the unlabelled nodes that all stages together propose.
    pseudo_weight : float, default=2
        What all pseudo-labels weigh together, against all answers together.
    self_check : bool, default=True
        False takes every proposed node, which is the paper's MultiStage baseline.
    n_clusters : int, default=200
    max_samples : int, default=10000
        A stage trains on a random sample of at most this many pseudo-labels, which weighs as
        much as all of them would.
    random_state : int, optional
        Seeds the clusters, the sample and an estimator that has no seed. By default the
        estimator's.

    Attributes
    ----------
    estimator_ : graph classifier
        The model of the last stage. Its own `targets_` do include the pseudo-labels.
    pseudo_labels_ : DataFrame
        A row per pseudo-label: its `stage` (from 1), `node` id, `label` and `probability`.
    rejected_labels_ : DataFrame
        The same for the proposals that failed the check. A later stage may take their nodes.
    n_iter_ : int
        Of `estimator_`.

    Examples
    --------
    >>> from skgraph_al import GCNClassifier
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> m3s = M3SClassifier(GCNClassifier(graph.adjacency, graph.features, random_state=0))
    >>> m3s.fit(graph.nodes[:10], graph.labels[:10]).score(graph.nodes, graph.labels) > 0.8
    True
    >>> m3s.pseudo_labels_["stage"].unique().tolist()
    [1, 2, 3]
    """

    def __init__(
        self,
        estimator: Any,
        *,
        n_stages: int = 3,
        pseudo_fraction: float = 0.5,
        pseudo_weight: float = 2.0,
        self_check: bool = True,
        n_clusters: int = 200,
        max_samples: int = 10_000,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_stages = n_stages
        self.pseudo_fraction = pseudo_fraction
        self.pseudo_weight = pseudo_weight
        self.self_check = self_check
        self.n_clusters = n_clusters
        self.max_samples = max_samples
        self.random_state = random_state

    def __getattr__(self, name: str) -> Any:
        if name in _FOLLOWED:
            return getattr(self._checked_estimator(), name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those that describe the data, such as `classes`, go to `estimator`."""
        nested = {f"estimator__{k}" if k in _FOLLOWED else k: v for k, v in params.items()}
        return super().set_params(**nested)

    @property
    def learns_no_as_set(self) -> bool:
        """Whether the inner estimator takes a "no" as a candidate set."""
        return getattr(self.estimator, "learns_no_as_set", False)

    def influence(self) -> Influence:
        """Return how labels spread in the inner estimator."""
        return vars(self).get("estimator_", self._checked_estimator()).influence()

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
        self._check_parameters()
        seed = self.random_state
        if seed is None:
            seed = getattr(self.estimator, "random_state", None)
        rng = make_generator(seed)
        model = seed_if_unset(clone(self.estimator), int(rng.integers(2**31)))
        for name in {"n_features_in_", "feature_names_in_"} & set(vars(self)):
            setattr(model, name, getattr(self, name))
        model._solve(problem)

        answers = problem.targets
        n_wanted = self.pseudo_fraction * (problem.data.graph.n_nodes - len(answers.nodes))
        quotas = np.ceil(n_wanted / self.n_stages * class_shares(answers)).astype(int)
        # Nodes that pick the epoch must not be trained on, even with a label of the model's own.
        validation = getattr(model, "validation", None)
        barred = answers.nodes if validation is None else read_validation(validation, problem).nodes
        taken, proposals = np.union1d(answers.nodes, barred), []
        stages, verbose = range(1, self.n_stages + 1), getattr(model, "verbose", None)
        for stage in progress(stages, verbose=verbose, desc="Self-training", unit="stage"):
            proposals.append(self._propose(model, quotas, taken, rng).assign(stage=stage))
            if not proposals[-1]["passed"].any():
                break
            kept = pd.concat(proposals).loc[lambda table: table["passed"]]
            taken = np.union1d(taken, kept["node"])
            if len(kept) > self.max_samples:
                kept = kept.sample(self.max_samples, random_state=rng)
            targets = with_pseudo_labels(
                answers, kept["node"].to_numpy(), kept["label"].to_numpy(), self.pseudo_weight
            )
            model._solve(dataclasses.replace(problem, targets=targets))

        table = pd.concat(proposals)
        table["node"] = problem.data.index.ids(table["node"].to_numpy())
        table["label"] = problem.classes[table["label"]]
        self.pseudo_labels_, self.rejected_labels_ = (
            table.loc[rows, ["stage", "node", "label", "probability"]].reset_index(drop=True)
            for rows in (table["passed"], ~table["passed"])
        )
        self.estimator_, self.n_iter_ = model, model.n_iter_

    def _propose(
        self,
        model: GraphClassifier,
        quotas: np.ndarray,
        taken: np.ndarray,
        rng: np.random.Generator,
    ) -> pd.DataFrame:
        """Return the surest new nodes with their class codes, and whether each passes the check."""
        nodes = most_confident(model.label_distributions_, taken, quotas)
        probabilities = model.label_distributions_[nodes]
        codes, passed = probabilities.argmax(axis=1), np.ones(len(nodes), dtype=bool)
        if self.self_check and len(nodes):
            aligned = aligned_classes(model.embed(), model.targets_, self.n_clusters, rng)
            passed = aligned[nodes] == codes
        surest = probabilities.max(axis=1)
        return pd.DataFrame(
            {"node": nodes, "label": codes, "probability": surest, "passed": passed}
        )

    def _check_parameters(self) -> None:
        check_count("n_stages", self.n_stages)
        check_count("n_clusters", self.n_clusters)
        check_count("max_samples", self.max_samples)
        check_number("pseudo_fraction", self.pseudo_fraction, positive=True, below=1)
        check_number("pseudo_weight", self.pseudo_weight, positive=True)

    def _predict_nodes(self, data: NodeData) -> np.ndarray:
        return self.estimator_._predict_nodes(data)

    def _embed_nodes(self, data: NodeData) -> np.ndarray:
        return self.estimator_._embed_nodes(data)
