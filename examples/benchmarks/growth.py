"""Time the loop on generated graphs with heavy-tailed degrees, at one size and at ten times it."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

from _common import print_table, seconds

from skgraph_al import DiffusionClassifier, GCNClassifier, GraphActiveLearner
from skgraph_al.datasets import GraphDataset, make_graph

N_LABELS, BATCH = 400, 40


def stages(classifier: Any, data: GraphDataset) -> dict[str, Callable[[], Any]]:
    learner = GraphActiveLearner(classifier(data.adjacency, data.features), random_state=0)

    def play_round() -> None:
        nodes, classes, _ = learner.ask(data.nodes, BATCH)
        learner.tell(nodes, classes, data.labels[nodes] == classes)

    first_fit = partial(learner.teach, data.nodes[:N_LABELS], data.labels[:N_LABELS])
    return {"first fit": first_fit, "one round": play_round}


def measure(n_nodes: int) -> dict[str, str]:
    generate = partial(
        make_graph, n_nodes, 20, n_features=128, mean_degree=14, degree_exponent=2.5, random_state=0
    )
    column = {}
    for classifier in (DiffusionClassifier, GCNClassifier):
        for name, stage in stages(classifier, generate()).items():
            column[f"`{classifier.__name__}`, {name}"] = f"{seconds(stage):.2f} s"
    data = generate(random_state=1)
    tracemalloc.start()
    for stage in stages(DiffusionClassifier, data).values():
        stage()
    column["`DiffusionClassifier`, peak memory"] = f"{tracemalloc.get_traced_memory()[1] >> 20} MB"
    tracemalloc.stop()
    return column


if __name__ == "__main__":
    print_table({f"{n_nodes:,} nodes": measure(n_nodes) for n_nodes in (20_000, 200_000)})
