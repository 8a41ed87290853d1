"""Test accuracy of every network on the public splits, beside the published figures.

Arguments choose networks, and graphs, by name.
"""

import sys
from typing import Any

from _common import CITATION_GRAPHS, load, mean_and_spread, print_table
from _papers import PUBLISHED, SETTINGS, classifier, paper_settings

from skgraph_al.datasets import GraphDataset

SEEDS = range(10)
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


def measure(network: str, graph: str) -> dict[str, str]:
    data = load(graph)
    test = data.test, data.labels[data.test]
    # Both fits of a seed are made together, so that MVGRL pre-trains once for them.
    pairs = [
        (
            fit_as_published(network, data, graph, seed).score(*test),
            fit(network, data, seed, {}).score(*test),
        )
        for seed in SEEDS
    ]
    papers, defaults = map(mean_and_spread, zip(*pairs, strict=True))
    published = PUBLISHED.get(network)
    print(network, graph, papers, defaults, sep=" | ", file=sys.stderr, flush=True)
    return {
        f"{network}, published": str(published[CITATION_GRAPHS.index(graph)]) if published else "",
        f"{network}, paper's protocol": papers,
        f"{network}, defaults": defaults,
    }


if __name__ == "__main__":
    graphs = [name for name in CITATION_GRAPHS if name in sys.argv] or CITATION_GRAPHS
    columns: dict[str, dict[str, str]] = {graph: {} for graph in graphs}
    for network in [name for name in sys.argv if name in SETTINGS] or SETTINGS:
        for graph, column in columns.items():
            column.update({row: cell for row, cell in measure(network, graph).items() if cell})
    print_table(columns)
