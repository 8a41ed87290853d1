"""What it costs to explain 100 nodes, or one, with the explainer's own fit included."""

import time
from functools import partial
from typing import Any

import numpy as np
from _common import CITATION_GRAPHS
from _pyg import to_tensor
from _pyg_explainer import DEFAULT_EPOCHS, Twin, edge_scores
from scipy.sparse import issparse

from skgraph_al import DiffusionClassifier, GCNClassifier
from skgraph_al.datasets import GraphDataset
from skgraph_al.explain import GraphMask, contributions, erasure_search, non_amortized_mask
from timing.classifiers import FEW_EPOCHS
from timing.graphs import toy
from timing.measuring import Case, measure

N_NODES, MOST_MESSAGES = 100, 16
NAMES = ("GraphMask", "contributions", "non_amortized_mask", "erasure_search")
Subject = tuple[GraphDataset, Any]


def graphmask(subject: Subject) -> dict[str, float]:
    data, gcn = subject
    options = {"max_iter": 2} if data is toy() else {}
    explainer = GraphMask(gcn, random_state=0, **options).fit()
    start = time.perf_counter()
    for node in _nodes(data):
        explainer.explain(node)
    return {
        "explain": (time.perf_counter() - start) / N_NODES,
        "dropped": float(1 - explainer.kept_fraction_.mean()),
        "unchanged": float(explainer.agreement_),
    }


def gnnexplainer(cut_out: bool, subject: Subject) -> dict[str, float]:
    """Explain a few nodes, on a large graph for a few epochs, and count in the rest."""
    data, gcn = subject
    n_nodes, epochs = {"cora": (5, DEFAULT_EPOCHS), "pubmed": (3, 20)}.get(data.name, (2, 3))
    features = gcn.node_features().matrix
    x = to_tensor(features, "csr" if issparse(features) and not cut_out else "dense")
    twin, edges = Twin(gcn), to_tensor(data.adjacency, "coo").indices()
    start = time.perf_counter()
    for node in _nodes(data)[:n_nodes]:
        edge_scores(twin, x, edges, node, cut_out, epochs)
    # Before training, it predicts once and finds the node's edges in a first epoch.
    share = n_nodes / N_NODES * (epochs + 1) / (DEFAULT_EPOCHS + 1)
    return {"seconds": (time.perf_counter() - start) / share}


def explain_one(explainer: Any, subject: Subject) -> None:
    data, model = subject
    options = {"max_iter": 2} if data is toy() and explainer is non_amortized_mask else {}
    explainer(model, _nodes(data)[0], **options)


def erase(subject: Subject) -> None:
    data, gcn = subject
    degrees = np.diff(data.adjacency.indptr)
    node = int(np.abs(degrees - MOST_MESSAGES // 2).argmin())
    erasure_search(gcn, node, max_messages=MOST_MESSAGES)


def run(data: GraphDataset, name: str, cap: float) -> Case:
    def fitted(data: GraphDataset) -> Subject:
        if name == "contributions":
            model = DiffusionClassifier(data.adjacency, data.features)
        else:
            model = GCNClassifier(data.adjacency, data.features, random_state=0)
            model.set_params(n_layers=1 if name == "erasure_search" else 2)
            if data.name not in CITATION_GRAPHS:
                model.set_params(max_iter=2 * FEW_EPOCHS)
        return data, model.fit(data.train, data.labels[data.train])

    subjects = fitted(data), fitted(toy())
    if name == "GraphMask":
        case = {
            "ours": measure(graphmask, *subjects, 3 * cap),
            "GNNExplainer": measure(partial(gnnexplainer, False), *subjects, cap),
        }
        if data.name != "reddit":  # where three hops are the whole graph
            case["GNNExplainer on a subgraph"] = measure(
                partial(gnnexplainer, True), *subjects, cap
            )
        return case
    work = {
        "contributions": partial(explain_one, contributions),
        "non_amortized_mask": partial(explain_one, non_amortized_mask),
        "erasure_search": erase,
    }[name]
    return {"ours": measure(work, *subjects, cap)}


def _nodes(data: GraphDataset) -> list[int]:
    return np.random.default_rng(0).permutation(data.test)[:N_NODES].tolist()
