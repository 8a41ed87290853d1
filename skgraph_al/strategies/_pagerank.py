"""PageRank, as the total influence of each node."""

import math

import numpy as np

from skgraph_al.graph import Graph, Influence

# The share of walks that may still be under way when the steps end.
_UNFINISHED = 0.01
_MAX_HOPS = 200


def personalized_pagerank(graph: Graph, restart: float) -> Influence:
    """Return personalised PageRank on the graph with self-loops, as an operator."""
    n_hops = math.ceil(math.log(_UNFINISHED) / math.log1p(-restart))
    return Influence.pagerank(graph, min(n_hops, _MAX_HOPS), restart)


def pagerank(graph: Graph, restart: float = 0.15) -> np.ndarray:
    """Return each node's total weight in all nodes' personalised PageRank. The mean is 1."""
    return graph.derived(
        ("pagerank", restart),
        lambda: personalized_pagerank(graph, restart).collect(np.ones(graph.n_nodes)),
    )
