"""How the cost of explaining grows with the graph, in CPU time on one thread."""

import resource
import time

import torch
from _common import print_table

from skgraph_al import GCNClassifier
from skgraph_al.datasets import make_graph
from skgraph_al.explain import GraphMask


def measure(n_nodes: int) -> dict[str, str]:
    graph = make_graph(n_nodes, sparse_features=True, random_state=0)
    gcn = GCNClassifier(graph.adjacency, graph.features, random_state=0)
    gcn.fit(graph.nodes[:200], graph.labels[:200])
    start = time.process_time()
    explainer = GraphMask(gcn, random_state=0).fit()
    fitted = time.process_time()
    for node in range(500):
        explainer.explain(node)
    each = (time.process_time() - fitted) / 500
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # as Linux counts
    return {
        "`fit`": f"{fitted - start:.1f} s",
        "`explain`, per node": f"{1000 * each:.1f} ms",
        "The process's peak memory": f"{kilobytes >> 10} MB",
        "Messages dropped": f"{1 - explainer.kept_fraction_.mean():.0%}",
        "Predictions unchanged": f"{explainer.agreement_:.1%}",
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    print_table({f"{size:,} nodes": measure(size) for size in (2000, 20_000, 200_000)})
