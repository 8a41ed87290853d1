"""How many messages GraphMask drops on citation graphs, and what that does to unseen nodes."""

from argparse import ArgumentParser
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from _common import TITLES, Command, load, mean_and_spread

from skgraph_al import AGNNClassifier, GCNClassifier
from skgraph_al.explain import GraphMask

MODELS = {"GCN": GCNClassifier, "AGNN": AGNNClassifier}
GRAPHS = "cora", "citeseer"
TIGHT_TOLERANCE, TIGHT_SEEDS = 0.03, 5


def measure(graph: str, name: str, seed: int, **options: Any) -> dict[str, float]:
    data = load(graph)
    model = MODELS[name](data.adjacency, data.features, random_state=seed)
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


def summarize(runs: pd.DataFrame) -> str:
    means = runs.mean()
    dropped = means["Dropped, of the messages that reach test nodes"]
    unchanged = means["Unchanged, GraphMask"]
    return f"{100 * dropped:.1f}, {100 * unchanged:.1f}, {means['KL, GraphMask']:.3f}"


if __name__ == "__main__":
    command = Command.parse(ArgumentParser(description=__doc__), [*GRAPHS, *MODELS])
    few = replace(command, seeds=min(command.seeds, TIGHT_SEEDS))
    columns, loose, tight = {}, {}, {}
    for graph, name in product(command.chosen(GRAPHS), command.chosen(MODELS)):
        title, runs = f"{TITLES[graph]}, {name}", command.each_seed(measure, graph, name)
        columns[title] = describe(pd.DataFrame(runs))
        loose[title] = summarize(pd.DataFrame(runs[: few.seeds]))
        runs = few.each_seed(measure, graph, name, tolerance=TIGHT_TOLERANCE)
        tight[title] = summarize(pd.DataFrame(runs))
    command.publish("graphmask", pd.DataFrame(columns).to_dict("index"))
    command.publish(
        "graphmask_options", {"Default": loose, f"`tolerance={TIGHT_TOLERANCE}`": tight}
    )
