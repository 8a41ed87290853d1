"""Whether AGNN attends more within a class than across classes, on Cora with its true classes."""

import numpy as np
import pandas as pd
from _common import load

from skgraph_al import AGNNClassifier
from skgraph_al.datasets import GraphDataset

SEEDS = range(10)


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


if __name__ == "__main__":
    cora, rows = load("cora"), []
    for seed in SEEDS:
        agnn = AGNNClassifier(cora.adjacency, cora.features, random_state=seed)
        agnn.fit(cora.train, cora.labels[cora.train])
        rows += [{"": f"Layer {k}", **measure(agnn, cora, k)} for k in range(agnn.n_layers)]
    print(pd.DataFrame(rows).groupby("").mean().T.to_markdown(floatfmt=".3f"))
