"""Whether AGNN attends more within a class than across classes, on Cora with its true classes."""

from argparse import ArgumentParser

import numpy as np
import pandas as pd
from _common import Command, load

from skgraph_al import AGNNClassifier
from skgraph_al.datasets import GraphDataset


def measure(agnn: AGNNClassifier, data: GraphDataset, layer: int) -> dict[str, float]:
    edges = agnn.edge_relevance(layer)
    is_within = data.labels[edges["source"]] == data.labels[edges["target"]]

    def rows_led_by_own_class(self_loops: bool) -> int:
        table = agnn.class_relevance(data.labels, layer, self_loops)
        return int(np.sum(table.idxmax(axis=1) == table.index))

    return {
        "β": agnn.betas_[layer],
        "Mean relevance within a class": edges["relevance"][is_within].mean(),
        "Mean relevance across classes": edges["relevance"][~is_within].mean(),
        "Share within a class, 100 most relevant edges": is_within[:100].mean(),
        "Share within a class, 100 least relevant edges": is_within[-100:].mean(),
        "Rows of 7 with their highest cell on the diagonal": rows_led_by_own_class(False),
        "The same with `self_loops=True`": rows_led_by_own_class(True),
    }


def measure_layers(seed: int) -> list[dict[str, float | str]]:
    cora = load("cora")
    agnn = AGNNClassifier(cora.adjacency, cora.features, random_state=seed)
    agnn.fit(cora.train, cora.labels[cora.train])
    return [{"layer": f"Layer {k}", **measure(agnn, cora, k)} for k in range(agnn.n_layers)]


if __name__ == "__main__":
    command = Command.parse(ArgumentParser(description=__doc__))
    runs = pd.concat(map(pd.DataFrame, command.each_seed(measure_layers)))
    command.publish("attention", runs.groupby("layer").mean().map("{:.3f}".format).to_dict())
