"""Show what a prediction rests on: the messages of a network, or the terms of a linear model."""

from skgraph_al.explain._comparisons import erasure_search, non_amortized_mask
from skgraph_al.explain._contributions import Contributions, contributions
from skgraph_al.explain._explanation import Explanation
from skgraph_al.explain._graphmask import GraphMask
from skgraph_al.explain._masked_graph import MaskedGraph

__all__ = [
    "Contributions",
    "Explanation",
    "GraphMask",
    "MaskedGraph",
    "contributions",
    "erasure_search",
    "non_amortized_mask",
]
