"""Each network's published settings and accuracy on the public splits."""

from typing import Any

from _common import PAPER_GCN

import skgraph_al

SETTINGS: dict[str, dict[str, Any]] = {
    "GCN": PAPER_GCN,
    "GLN": PAPER_GCN,
    "AGNN": {**PAPER_GCN, "n_layers": 4, "max_iter": 1000},
    "SGC": {"learning_rate": 0.2, "max_iter": 100, "tol": None, "scale_features": "l1"},
    "APPNP": {**PAPER_GCN, "hidden_size": 64},
    "GraphSAGE": PAPER_GCN,
    "GAT": {**PAPER_GCN, "hidden_size": 8, "dropout": 0.6, "learning_rate": 0.005},
    "MVGRL": {"max_iter": 300, "tol": None},
}
# Where a paper sets something per graph.
PER_GRAPH: dict[tuple[str, str], dict[str, Any]] = {
    ("AGNN", "cora"): {"n_layers": 3, "uniform_first": True},
    ("AGNN", "citeseer"): {"learning_rate": 0.005},
    ("AGNN", "pubmed"): {"learning_rate": 0.008, "weight_decay": 1e-3, "max_iter": 400},
    ("MVGRL", "citeseer"): {"scale_features": "l1"},
    ("GAT", "pubmed"): {"weight_decay": 1e-3},
}
# Cora, Citeseer, PubMed. APPNP, GAT and MVGRL are the runs of DGL's examples.
PUBLISHED = {
    "GCN": (81.5, 70.3, 79.0),
    "AGNN": (83.1, 71.7, 79.9),
    "SGC": (81.0, 71.9, 78.9),
    "APPNP": (83.7, 71.5, 79.3),
    "GAT": (82.1, 71.0, 78.0),
    "MVGRL": (83.2, 72.6, 79.8),
}


def classifier(network: str) -> Any:
    """Return the class of the network with this short name."""
    return getattr(skgraph_al, f"{network}Classifier")


def paper_settings(network: str, graph: str) -> dict[str, Any]:
    """Return the constructor parameters that the network's paper uses on this graph."""
    return {**SETTINGS[network], **PER_GRAPH.get((network, graph), {})}
