"""How many messages GraphMask drops on citation graphs, and what that does to unseen nodes."""

from argparse import ArgumentParser
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from _common import load, mean_and_spread, print_table

from skgraph_al import AGNNClassifier, GCNClassifier
from skgraph_al.datasets import GraphDataset
from skgraph_al.explain import GraphMask

MODELS = {"GCN": GCNClassifier, "AGNN": AGNNClassifier}


def measure(data: GraphDataset, build: Any, seed: int, **options: Any) -> dict[str, float]:
    model = build(data.adjacency, data.features, random_state=seed)
    model.fit(data.train, data.labels[data.train])
    # The gates see no test node's prediction.
    others = np.setdiff1d(data.nodes, data.test)
    masked = GraphMask(model, random_state=seed, **options).fit(others).masked_
    control = masked.shuffled(data.test, random_state=seed)
    zeroed = masked.with_kept(masked.messages["kept"], use_baselines=False)
    ours, random = masked.summary(data.test), control.summary(data.test)
    hubs = masked.summary(data.test[data.adjacency.sum(axis=1)[data.test] >= 10])
    return {
        "Dropped, of the messages that reach test nodes": 1 - ours["kept_fraction"],
        "Dropped, of all messages": 1 - masked.summary()["kept_fraction"],
        "Dropped, of the first layer's": 1 - masked.kept_fraction[0],
        "Dropped, of the last layer's": 1 - masked.kept_fraction[-1],
        "Unchanged, GraphMask": ours["agreement"],
        "Unchanged, random mask": random["agreement"],
        "Unchanged, GraphMask with zeros for baselines": zeroed.summary(data.test)["agreement"],
        "Unchanged, random mask with zeros": (
            zeroed.shuffled(data.test, random_state=seed).summary(data.test)["agreement"]
        ),
        "Unchanged, GraphMask at degree 10 or more": hubs["agreement"],
        "KL, GraphMask": ours["divergence"],
        "KL, GraphMask at degree 10 or more": hubs["divergence"],
        "KL, random mask": random["divergence"],
    }


def describe(runs: pd.DataFrame) -> dict[str, str]:
    column = {
        name: f"{values.mean():.3f}" if name.startswith("KL") else mean_and_spread(values)
        for name, values in runs.items()
    }
    ours, random = runs["Unchanged, GraphMask"], runs["Unchanged, random mask"]
    return column | {
        "Unchanged, GraphMask's worst seed": f"{100 * ours.min():.1f}",
        "Seeds where GraphMask beats the random mask": f"{(ours > random).sum()} of {len(runs)}",
    }


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--tolerance", type=float, default=GraphMask(None).tolerance)
    parser.add_argument("--max-iter", type=int, default=GraphMask(None).max_iter)
    parser.add_argument("--graphs", nargs="+", default=["cora", "citeseer"])
    arguments = parser.parse_args()
    columns = {}
    for graph, (name, build) in product(map(load, arguments.graphs), MODELS.items()):
        runs = [
            measure(graph, build, seed, tolerance=arguments.tolerance, max_iter=arguments.max_iter)
            for seed in range(arguments.seeds)
        ]
        columns[f"{graph.name}, {name}"] = describe(pd.DataFrame(runs))
    print_table(columns)
