"""Work that fits no machine: how soon it is refused, and whether the error names its size."""

from collections.abc import Callable
from typing import Any

from skgraph_al import GCNClassifier, MVGRLClassifier
from skgraph_al.datasets import GraphDataset, make_graph
from timing.measuring import Case, measure_once


def _too_wide(build: Any) -> Callable[[GraphDataset], Any]:
    def work(data: GraphDataset) -> Any:
        model = build(data.adjacency, data.features, hidden_size=10**6)
        return model.fit(data.train, data.labels[data.train])

    return work


WORK = {
    "A GCN with a million hidden units": _too_wide(GCNClassifier),
    "MVGRL with a million hidden units": _too_wide(MVGRLClassifier),
    "`make_graph` with ten billion nodes": lambda data: make_graph(10**10),
}


def run(data: GraphDataset, name: str, cap: float) -> Case:
    return {title: measure_once(work, data, None, 5) for title, work in WORK.items()}
