"""One grid search in this process, on joblib's processes and on a Dask cluster on loopback."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np
import psutil
from joblib import parallel_config
from sklearn.model_selection import GridSearchCV

from skgraph_al import ActiveLearningClassifier, DiffusionClassifier
from skgraph_al.datasets import GraphDataset
from skgraph_al.strategies import IGP, Random, VarianceReduction
from timing.graphs import toy
from timing.measuring import Case, measure_once

N_WORKERS, N_FOLDS = 2, 4


@contextmanager
def dask_cluster(is_stock: bool) -> Iterator[None]:
    from distributed import Client, LocalCluster
    from joblib._dask import DaskDistributedBackend

    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "scheduler_kwargs": no_dashboard, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=N_WORKERS, **options) as cluster,
        Client(cluster),
        parallel_config(DaskDistributedBackend() if is_stock else "dask"),
    ):
        yield


BACKENDS = {
    "One process": nullcontext,
    f"`n_jobs={N_WORKERS}`": partial(parallel_config, "loky", n_jobs=N_WORKERS),
    "Dask": partial(dask_cluster, is_stock=False),
    "Dask, with the graph in every task": partial(dask_cluster, is_stock=True),
}


def search(data: GraphDataset) -> list[float]:
    model = DiffusionClassifier(data.adjacency, data.features)
    run = ActiveLearningClassifier(model, n_rounds=5, random_state=0, verbose=False)
    grid = {"strategy": [VarianceReduction(), IGP(), Random()]}
    found = GridSearchCV(run, grid, cv=N_FOLDS, refit=False, error_score="raise")
    return np.round(found.fit(data.nodes, data.labels).cv_results_["mean_test_score"], 4).tolist()


def timed_search(backend: Callable[[], Any], data: GraphDataset) -> dict[str, Any]:
    def loopback_bytes() -> int:
        return psutil.net_io_counters(pernic=True)["lo"].bytes_sent

    with backend():
        search(toy())  # the workers import the library
        before, start = loopback_bytes(), time.perf_counter()
        scores = search(data)
        seconds = time.perf_counter() - start
        return {"seconds": seconds, "sent": loopback_bytes() - before, "scores": scores}


def run(data: GraphDataset, name: str, cap: float) -> Case:
    return {
        title: measure_once(partial(timed_search, backend), data, None, 3 * cap)
        for title, backend in BACKENDS.items()
    }
