"""Time other libraries' networks. A slow one runs a few epochs, and the rest are counted in."""

import time
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from _pyg import Form, PygClassifier, forms
from sknetwork.gnn import GNNClassifier

from skgraph_al.datasets import GraphDataset
from timing.graphs import toy
from timing.measuring import Measurement, measure_once

_SMALL_GRAPH = 50_000


def fit_pyg(
    network: str, form: Form, settings: dict[str, Any], seed: int, data: GraphDataset
) -> dict[str, Any]:
    if data is toy():
        settings = {**settings, "max_iter": 2}
    model = PygClassifier(data, network, form, settings, seed)
    model.fit(data.train, data.labels[data.train])
    accuracy = model.score(data.test, data.labels[data.test])
    return {"accuracy": accuracy, "form": form, "epoch": min(model.epoch_seconds_)}


def fastest_pyg(
    data: GraphDataset, network: str, settings: dict[str, Any], cap: float, n_run: int = 2
) -> Measurement:
    """Return a fit in the fastest form, with the epochs that are not run as quick as the best."""
    # In a new process the first short epochs are erratic, and would pick the wrong form.
    n_run = min(settings["max_iter"], 40) if len(data.labels) < _SMALL_GRAPH else n_run
    trials: list[Measurement] = []
    for form in forms(data, network, settings.get("hidden_size", 0)):
        work = partial(fit_pyg, network, form, {**settings, "max_iter": n_run}, 0)
        trial = measure_once(work, data, toy(), cap)
        if not trial.failure:
            # A later form that needs longer for its trial will not win.
            cap = min(cap, round(1.25 * trial.seconds + 2))
            trial.seconds += (settings["max_iter"] - n_run) * trial.details["epoch"]
            del trial.details["accuracy"]
        trials.append(trial)
    finished = [trial for trial in trials if not trial.failure]
    return min(finished, key=lambda trial: trial.seconds, default=trials[0])


def scikit_network(data: GraphDataset, settings: dict[str, Any], cap: float) -> Measurement:
    """Return a fit of scikit-network's GCN, which has no dropout and next to no preparation."""
    n_run = 5 if len(data.labels) < _SMALL_GRAPH else 1

    def work(data: GraphDataset) -> dict[str, float]:
        labels = np.full(len(data.labels), -1)
        labels[data.train] = data.labels[data.train]
        features = sp.csr_matrix(data.features) if sp.issparse(data.features) else data.features
        model = GNNClassifier([settings["hidden_size"], len(data.classes)], early_stopping=False)
        start = time.perf_counter()
        model.fit(sp.csr_matrix(data.adjacency), features, labels, n_run, random_state=0)
        return {"seconds": (time.perf_counter() - start) * settings["max_iter"] / n_run}

    return measure_once(work, data, toy(), cap)
