"""A whole labelling run, beside modAL's uncertainty sampling round a PyG GCN."""

import time
from functools import partial
from typing import Any

import numpy as np
from _common import PAPER_GCN
from _pyg import Form, PygClassifier
from modAL.models import ActiveLearner
from modAL.uncertainty import uncertainty_sampling

from skgraph_al import ActiveLearningClassifier, DiffusionClassifier, GCNClassifier
from skgraph_al.datasets import GraphDataset
from skgraph_al.strategies import IGP
from timing.graphs import toy
from timing.measuring import Case, measure, measure_once
from timing.peers import fastest_pyg

N_ROUNDS, PEER_ROUNDS = 18, 2
PLAYED_IN_FULL = ("cora", "citeseer")
LEARNERS = {
    "The default learner": (DiffusionClassifier, None),
    "IGP with a default GCN": (GCNClassifier, IGP()),
    "IGP with a GCN set as the peer's is": (partial(GCNClassifier, **PAPER_GCN), IGP()),
}


def play(name: str, data: GraphDataset) -> dict[str, float]:
    (build, strategy), (pool, _, test) = LEARNERS[name], data.split()
    model = ActiveLearningClassifier(
        build(data.adjacency, data.features),
        strategy,
        n_rounds=1 if data is toy() else N_ROUNDS,
        random_state=0,
        verbose=False,
    )
    return {"accuracy": model.fit(pool, data.labels[pool]).score(test, data.labels[test])}


def play_modal(form: Form, data: GraphDataset) -> dict[str, Any]:
    """Buy exact labels with the same budget. Whole-graph training costs the same in every round."""
    settings = {**PAPER_GCN, "max_iter": 2} if data is toy() else PAPER_GCN
    start, n_classes = time.perf_counter(), len(data.classes)
    pool = np.random.default_rng(0).permutation(data.split().pool)[:, None]
    first, pool = np.split(pool, [2 * n_classes])
    model = PygClassifier(data, "GCN", form, settings)
    learner = ActiveLearner(model, uncertainty_sampling, first, data.labels[first[:, 0]])
    times = [time.perf_counter()]
    for _ in range(N_ROUNDS if data.name in PLAYED_IN_FULL else PEER_ROUNDS):
        rows, picked = learner.query(pool, n_instances=n_classes)
        learner.teach(picked, data.labels[picked[:, 0]])
        pool = np.delete(pool, rows, axis=0)
        times.append(time.perf_counter())
    ready, one_round = times[0] - start, float(np.diff(times).mean())
    return {"seconds": ready + N_ROUNDS * one_round, "fit": min(ready, one_round)}


def run(data: GraphDataset, name: str, cap: float) -> Case:
    case = {each: measure(partial(play, each), data, toy(), 4 * cap) for each in LEARNERS}
    theirs = fastest_pyg(data, "GCN", PAPER_GCN, cap)
    if not theirs.failure:
        theirs = measure_once(partial(play_modal, theirs.details["form"]), data, toy(), 4 * cap)

    def fitted(data: GraphDataset) -> tuple[GCNClassifier, np.ndarray]:
        gcn = GCNClassifier(data.adjacency, data.features, random_state=0, **PAPER_GCN)
        return gcn.fit(data.train, data.labels[data.train]), data.nodes[data.split().pool]

    # Last, since the runs above would inherit what this fit prepares.
    query = measure(lambda both: IGP()(*both, n_instances=5), fitted(data), fitted(toy()), cap)
    return case | {"modAL": theirs, "IGP chooses 5": query}
