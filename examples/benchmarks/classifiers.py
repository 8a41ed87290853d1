"""Test accuracy of every network on the public splits, beside the published figures."""

import sys
from argparse import ArgumentParser
from typing import Any

from _common import CITATION_GRAPHS, TITLES, Command, Rows, load, mean_and_spread
from _papers import PUBLISHED, SETTINGS, classifier, paper_settings

from skgraph_al.datasets import GraphDataset

# SGC's paper tunes the weight decay of each graph on its validation nodes.
SGC_DECAYS = (5e-6, 1e-5, 2e-5, 5e-5, 1e-4)


def fit(network: str, data: GraphDataset, seed: int, settings: dict[str, Any]) -> Any:
    model = classifier(network)(data.adjacency, data.features, random_state=seed, **settings)
    if network == "MVGRL":
        model.set_params(pretrain_seed=seed)
    return model.fit(data.train, data.labels[data.train])


def fit_as_published(network: str, data: GraphDataset, graph: str, seed: int) -> Any:
    settings = paper_settings(network, graph)
    validation = data.validation, data.labels[data.validation]
    if network != "SGC":
        return fit(network, data, seed, {**settings, "validation": validation})
    models = [fit(network, data, seed, {**settings, "weight_decay": d}) for d in SGC_DECAYS]
    return max(models, key=lambda model: model.score(*validation))


def accuracies(network: str, graph: str, seed: int) -> tuple[float, float]:
    data = load(graph)
    # Both fits of a seed are made together, so that MVGRL pre-trains once for them.
    models = fit_as_published(network, data, graph, seed), fit(network, data, seed, {})
    as_published, default = (model.score(data.test, data.labels[data.test]) for model in models)
    return as_published, default


def measure(command: Command, network: str, graph: str) -> dict[str, str]:
    pairs = command.each_seed(accuracies, network, graph)
    papers, defaults = map(mean_and_spread, zip(*pairs, strict=True))
    print(network, graph, papers, defaults, sep=" | ", file=sys.stderr, flush=True)
    cells = {"paper's protocol": papers, "defaults": defaults}
    if network in PUBLISHED:
        return {"published": str(PUBLISHED[network][CITATION_GRAPHS.index(graph)]), **cells}
    return cells


if __name__ == "__main__":
    command = Command.parse(ArgumentParser(description=__doc__), [*SETTINGS, *TITLES])
    rows: Rows = {}
    for network in command.chosen(SETTINGS):
        for graph in command.chosen(TITLES):
            for kind, cell in measure(command, network, graph).items():
                rows.setdefault(f"{network}, {kind}", {})[TITLES[graph]] = cell
    command.publish("classifiers", rows)
