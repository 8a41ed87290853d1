"""Learn from two labels per class, with and without M3S, and look at its pseudo-labels."""

import numpy as np

from skgraph_al import GCNClassifier, M3SClassifier
from skgraph_al.datasets import make_graph

graph = make_graph(1000, 5, sparse_features=True, random_state=0)
labelled = np.concatenate([np.flatnonzero(graph.labels == k)[:2] for k in graph.classes])

gcn = GCNClassifier(graph.adjacency, graph.features, random_state=0)
m3s = M3SClassifier(gcn)
for name, model in {
    "GCN": gcn,
    "MultiStage": M3SClassifier(gcn, self_check=False),
    "M3S": m3s,
}.items():
    model.fit(graph.nodes[labelled], graph.labels[labelled])
    print(f"{name}: {model.score(graph.nodes, graph.labels):.1%}")

for name, table in {"Kept": m3s.pseudo_labels_, "Rejected": m3s.rejected_labels_}.items():
    is_right = table["label"] == graph.labels[table["node"]]
    print(f"\n{name} pseudo-labels")
    print(is_right.groupby(table["stage"]).agg(count="size", right="mean").round(2))
