"""One fit of each classifier, with the graph's preparation and a prediction for all nodes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import Any

import numpy as np
from _common import CITATION_GRAPHS, PAPER_GCN
from _papers import SETTINGS, classifier
from _pyg_networks import build

from skgraph_al import GCNClassifier, M3SClassifier, TorchGraphClassifier
from skgraph_al.datasets import GraphDataset
from timing.graphs import toy
from timing.measuring import Case, Measurement, measure, measure_once
from timing.peers import fastest_pyg, fit_pyg, scikit_network

NETWORKS = ("GCN", "GLN", "AGNN", "SGC", "APPNP", "GraphSAGE", "GAT")
OTHERS = ("Diffusion", "MVGRL", "M3S", "TorchGraph")
NAMES = (*NETWORKS, *OTHERS)
FEW_EPOCHS = 20
# At Reddit size PyG's attention needs gigabytes per tensor, and its GLN costs what its GCN does.
PEERS_ON = {"arxiv": NETWORKS, "reddit": ("GCN", "SGC", "APPNP", "GraphSAGE")}
# The GCN's longer fits on a generated graph: hidden units, epochs, and whether PyG runs them all.
LONG_FITS = {
    "16 hidden": (16, 100, True),
    "256 hidden": (256, 50, False),
    "256 hidden, 54% labelled": (256, 20, True),
}


def settings_for(name: str, graph: str) -> dict[str, Any]:
    if name == "Diffusion":
        return {}
    if name == "MVGRL":
        return {"max_iter": FEW_EPOCHS, "tol": None, "pretrain_steps": FEW_EPOCHS}
    if name == "TorchGraph":
        return {"max_iter": FEW_EPOCHS // 4, "tol": None}
    if name in OTHERS:
        return {"max_iter": FEW_EPOCHS, "tol": None}
    # SGC's paper tunes its decay. Both sides get the same one here.
    settings = {"weight_decay": 5e-5, **SETTINGS[name]}
    if graph in CITATION_GRAPHS:
        return {**settings, "max_iter": 200 if name == "GCN" else 100}
    # The papers scale each row of word counts; generated features need no scaling.
    return {**settings, "max_iter": FEW_EPOCHS, "scale_features": None}


def fit(name: str, settings: dict[str, Any], seed: int, data: GraphDataset) -> dict[str, float]:
    if data is toy():
        settings = settings | {key: 2 for key in ("max_iter", "pretrain_steps") if key in settings}
    graph, settings = (data.adjacency, data.features), {**settings, "random_state": seed}
    if name == "M3S":
        model = M3SClassifier(GCNClassifier(*graph, **settings))
    elif name == "TorchGraph":
        model = TorchGraphClassifier(_pyg_gcn, *graph, **settings)
    else:
        model = classifier(name)(*graph, **settings)
    model.fit(data.train, data.labels[data.train])
    return {"accuracy": model.score(data.test, data.labels[data.test])}


def run(data: GraphDataset, name: str, cap: float) -> Case:
    settings = settings_for(name, data.name)
    if name in NETWORKS and data.name in CITATION_GRAPHS:
        case = _in_full(data, name, settings, 3 if name == "GCN" else 1, 4 * cap)
    else:
        case = {"ours": measure(partial(fit, name, settings, 0), data, toy(), cap)}
        if name in PEERS_ON.get(data.name, ()):
            case["PyG"] = fastest_pyg(data, name, settings, cap)
    if name == "GCN" and "PyG" in case:
        case["scikit-network"] = scikit_network(data, settings, cap)
    return case


def run_long_fit(data: GraphDataset, name: str, cap: float) -> Case:
    hidden_size, epochs, is_run_in_full = LONG_FITS[name]
    if name.endswith("labelled"):
        data = replace(data, train=np.arange(int(0.54 * len(data.labels))))
    settings = PAPER_GCN | {"hidden_size": hidden_size, "max_iter": epochs, "scale_features": None}
    if is_run_in_full:
        return _in_full(data, "GCN", settings, 1, 8 * cap)
    return {
        "ours": measure(partial(fit, "GCN", settings, 0), data, toy(), 4 * cap),
        "PyG": fastest_pyg(data, "GCN", settings, 4 * cap),
    }


def _in_full(
    data: GraphDataset, name: str, settings: dict[str, Any], n_seeds: int, cap: float
) -> Case:
    """Train both sides for every epoch, so that their accuracies can be compared too."""

    def over_seeds(work: Callable[..., Any]) -> Measurement:
        if n_seeds == 1:
            return measure(partial(work, 0), data, toy(), cap)
        runs = [measure_once(partial(work, seed), data, toy(), cap) for seed in range(n_seeds)]
        if failed := [each for each in runs if each.failure]:
            return failed[0]
        median = sorted(runs, key=lambda each: each.seconds)[n_seeds // 2]
        median.details["accuracy"] = mean(each.details["accuracy"] for each in runs)
        return median

    theirs = fastest_pyg(data, name, settings, cap)
    if not theirs.failure:
        theirs = over_seeds(partial(fit_pyg, name, theirs.details["form"], settings))
    return {"ours": over_seeds(partial(fit, name, settings)), "PyG": theirs}


def _pyg_gcn(n_features: int, n_classes: int) -> Any:
    module = build("GCN", n_features, 16, n_classes)
    # The classifier tries its module on a small graph first, which a cache would keep.
    module.first.cached = module.second.cached = False
    return module
