"""The default learner on a large graph: the wait for its first questions, and for each round."""

import io
import sys
import time
from contextlib import redirect_stderr
from statistics import median
from typing import Any

import numpy as np
from _common import PAPER_GCN

from skgraph_al import DiffusionClassifier, GCNClassifier, GraphActiveLearner
from skgraph_al.datasets import GraphDataset
from skgraph_al.strategies import IGP
from timing.graphs import toy, with_split
from timing.measuring import Case, measure_once
from timing.peers import fastest_pyg

N_ROUNDS, BATCH = 10, 40
IGP_MODELS = {"the default classifier": DiffusionClassifier, "a GCN": GCNClassifier}


class Terminal(io.TextIOBase):
    """Stands in for a person's terminal, and notes when progress is drawn on it."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if text.strip():
            self.times.append(time.perf_counter())
        if sys.__stderr__.isatty():
            sys.__stderr__.write(text)
            sys.__stderr__.flush()
        return len(text)


def started(build: Any, data: GraphDataset, strategy: Any = None) -> GraphActiveLearner:
    """Return a learner that knows two nodes of each class."""
    model = build(data.adjacency, data.features, classes=data.classes)
    first = with_split(data, per_class=2).train
    return GraphActiveLearner(model, strategy, first, data.labels[first], random_state=0)


def play(data: GraphDataset) -> dict[str, Any]:
    pool, start = data.nodes, time.perf_counter()
    with redirect_stderr(Terminal()) as terminal:
        learner = started(DiffusionClassifier, data)
        nodes, classes, _ = learner.ask(pool, BATCH)
        ends = [time.perf_counter()]
        for _ in range(1 if data is toy() else N_ROUNDS):
            learner.tell(nodes, classes, data.labels[nodes] == classes)
            nodes, classes, _ = learner.ask(pool, BATCH)
            ends.append(time.perf_counter())
    return {
        "ready": ends[0] - start,
        "round": median(np.diff(ends)),
        "slowest": max(np.diff(ends)),
        "updates": len(terminal.times),
        "silence": max(np.diff(sorted([start, *terminal.times, *ends]))),
        "accuracy": learner.score(data.test, data.labels[data.test]),
    }


def run(data: GraphDataset, name: str, cap: float) -> Case:
    case = {"ours": measure_once(play, data, toy(), 30 * cap)}
    if data.name == "arxiv":
        settings = PAPER_GCN | {"hidden_size": 256, "scale_features": None}
        case["PyG"] = fastest_pyg(data, "GCN", settings, 4 * cap, n_run=3)
        for title, build in IGP_MODELS.items():
            case[title] = measure_once(_igp_timer(build), data, toy(), 4 * cap)
    return case


def _igp_timer(build: Any) -> Any:
    def work(data: GraphDataset) -> dict[str, float]:
        learner, start = started(build, data, IGP()), time.perf_counter()
        learner.ask(data.nodes, BATCH)
        return {"seconds": time.perf_counter() - start}

    return work
