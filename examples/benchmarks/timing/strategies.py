"""Each strategy's first choice of 40 nodes from the whole graph, on one fitted GCN."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from modAL.disagreement import vote_entropy_sampling
from modAL.models import ActiveLearner, Committee
from modAL.uncertainty import uncertainty_sampling
from skactiveml import pool as activeml
from skactiveml.base import SkactivemlClassifier
from sklearn.base import clone

from skgraph_al import GCNClassifier, strategies
from skgraph_al.datasets import GraphDataset
from timing.classifiers import FEW_EPOCHS
from timing.graphs import toy
from timing.measuring import Case, measure

BATCH, N_MEMBERS = 40, 5
STRATEGIES: dict[str, Callable[[], Any]] = {
    name: each
    for name, each in vars(strategies).items()
    if isinstance(each, type) and issubclass(each, strategies.Strategy) and name != "Strategy"
}
STRATEGIES['IGP("published", max_candidates=100)'] = partial(
    strategies.IGP, "published", max_candidates=100
)
NAMES = tuple(sorted(STRATEGIES))


class Fitted(NamedTuple):
    data: GraphDataset
    gcn: GCNClassifier

    @property
    def partial_labels(self) -> np.ndarray:
        """The labels as scikit-activeml takes them."""
        labels = np.full(len(self.data.labels), np.nan)
        labels[self.data.train] = self.data.labels[self.data.train]
        return labels


class FrozenModel(SkactivemlClassifier):
    """Gives scikit-activeml the fitted model's probabilities."""

    def __init__(self, gcn: GCNClassifier) -> None:
        super().__init__()
        self.gcn, self.classes_ = gcn, gcn.classes_

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "FrozenModel":
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.gcn.predict_proba(X.astype(int))


def prepare(data: GraphDataset) -> tuple[Fitted, Fitted]:
    def fitted(data: GraphDataset) -> Fitted:
        epochs = 2 if data is toy() else FEW_EPOCHS
        gcn = GCNClassifier(data.adjacency, data.features, max_iter=epochs, random_state=0)
        return Fitted(data, gcn.fit(data.train, data.labels[data.train]))

    return fitted(data), fitted(toy())


def query(strategy: Any, fitted: Fitted) -> None:
    batch = 2 if fitted.data is toy() else BATCH
    ActiveLearner(fitted.gcn, strategy).query(fitted.data.nodes, n_instances=batch)


def modal_committee(fitted: Fitted) -> None:
    """Train the members, as `QueryByCommittee` does in a query, and then query."""
    data = fitted.data
    known = data.nodes[data.train], data.labels[data.train]
    models = (clone(fitted.gcn).set_params(random_state=seed) for seed in range(N_MEMBERS))
    members = [ActiveLearner(model, uncertainty_sampling, *known) for model in models]
    Committee(members, vote_entropy_sampling).query(data.nodes, n_instances=BATCH)


def activeml_uncertainty(fitted: Fitted) -> None:
    activeml.UncertaintySampling(random_state=0).query(
        fitted.data.nodes, fitted.partial_labels, FrozenModel(fitted.gcn), False, batch_size=BATCH
    )


def activeml_random(fitted: Fitted) -> None:
    sampler = activeml.RandomSampling(random_state=0)
    sampler.query(fitted.data.nodes, fitted.partial_labels, batch_size=BATCH)


def activeml_core_set(fitted: Fitted) -> None:
    sampler = activeml.CoreSet(random_state=0)
    sampler.query(fitted.gcn.embed(), fitted.partial_labels, batch_size=BATCH)


PEERS: dict[str, dict[str, Callable[[Fitted], None]]] = {
    "Uncertainty": {
        "modAL": partial(query, uncertainty_sampling),
        "scikit-activeml": activeml_uncertainty,
    },
    "QueryByCommittee": {"modAL": modal_committee},
    "Random": {"scikit-activeml": activeml_random},
    "CoreSet": {"scikit-activeml": activeml_core_set},
}


def run(models: tuple[Fitted, Fitted], name: str, cap: float) -> Case:
    works = {"ours": partial(query, STRATEGIES[name]())}
    if models[0].data.name not in ("tenth", "denser", "star"):
        works |= PEERS.get(name, {})
    return {row: measure(work, *models, cap) for row, work in works.items()}
