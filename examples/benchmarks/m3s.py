"""Test accuracy with very few labels: a GCN, MultiStage and M3S, and the layer effect.

Each seed draws equally many labels of every class from the pool. No validation label is used.
"""

import sys
from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

import numpy as np
from _common import TITLES, Command, Rows, load, mean_and_spread

from skgraph_al import GCNClassifier, M3SClassifier
from skgraph_al.datasets import GraphDataset

# For each label rate in percent, the M3S result of the port at Junseok0207/M3S_Pytorch.
PUBLISHED = {
    "cora": {0.5: 64.5, 1: 72.9, 2: 76.4},
    "citeseer": {0.5: 55.1, 1: 65.7, 2: 67.6},
    "pubmed": {0.03: 61.5, 0.06: 64.6, 0.1: 73.2},
}
METHODS: dict[str, Callable[[GCNClassifier], Any]] = {
    "GCN": lambda gcn: gcn,
    "MultiStage": lambda gcn: M3SClassifier(gcn, self_check=False),
    "M3S": M3SClassifier,
}
DEPTHS = {
    f"Depth {depth}": lambda gcn, depth=depth: gcn.set_params(n_layers=depth)
    for depth in range(1, 6)
}


def draw_labelled(data: GraphDataset, rate: float, seed: int) -> np.ndarray:
    rng, pool = np.random.default_rng(seed), data.split().pool
    per_class = round(rate / 100 * len(data.labels) / len(data.classes))
    members = (pool[data.labels[pool] == k] for k in data.classes)
    return np.concatenate([rng.choice(each, per_class, replace=False) for each in members])


def accuracy(graph: str, rate: float, wrap: Callable[..., Any], seed: int) -> float:
    data = load(graph)
    model = wrap(GCNClassifier(data.adjacency, data.features, random_state=seed))
    labelled = draw_labelled(data, rate, seed)
    return model.fit(labelled, data.labels[labelled]).score(data.test, data.labels[data.test])


def measure(command: Command, by_depth: bool) -> Rows:
    rows = {}
    for graph in command.chosen(PUBLISHED):
        published = PUBLISHED[graph]
        for rate in [*published, 4 * max(published)] if by_depth else published:
            cells = {
                name: mean_and_spread(command.each_seed(accuracy, graph, rate, wrap))
                for name, wrap in (DEPTHS if by_depth else METHODS).items()
            }
            if by_depth:
                cells["Best"] = max(cells, key=lambda name: float(cells[name].split()[0]))
            else:
                cells["M3S, published"] = str(published[rate])
            n_labels = len(draw_labelled(load(graph), rate, 0))
            rows[f"{TITLES[graph]} {rate}% ({n_labels} labels)"] = cells
            print(graph, rate, cells, file=sys.stderr, flush=True)
    return rows


if __name__ == "__main__":
    tables = "m3s", "m3s_depth"
    command = Command.parse(ArgumentParser(description=__doc__), [*tables, *PUBLISHED])
    for table in command.chosen(tables):
        command.publish(table, measure(command, by_depth=table == "m3s_depth"))
