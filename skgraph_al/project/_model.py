"""Rebuild a `GraphActiveLearner` from the log. All the learning happens in it."""

import copy
import threading
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from skgraph_al.active import GraphActiveLearner
from skgraph_al.classifiers import DiffusionClassifier
from skgraph_al.datasets import UserGraph
from skgraph_al.labels import ConflictWarning
from skgraph_al.project._catalog import Expert
from skgraph_al.project._database import StorageError
from skgraph_al.project._graph_store import load_graph
from skgraph_al.project._knowledge import Entry, Verdict
from skgraph_al.project._status import Drift
from skgraph_al.project._store import Store
from skgraph_al.strategies import ExhaustedPoolError

_DRIFT_WINDOW = 50


def make_learner(graph: UserGraph, n_classes: int, strategy: Any) -> GraphActiveLearner:
    """Return a project's learner, over node and class numbers. The model is chosen here alone."""
    model = DiffusionClassifier(graph.adjacency, graph.features, classes=np.arange(n_classes))
    # With a fixed seed, the same log gives the same labels.
    return GraphActiveLearner(model, strategy, random_state=0)


@dataclass(frozen=True)
class Fit:
    """A learner, and the state of the project that it was taught."""

    graph: UserGraph
    learner: GraphActiveLearner
    entries: list[Entry]
    verdicts: dict[int, Verdict]

    @property
    def answers(self) -> list[Entry]:
        """The entries that experts gave."""
        return [each for each in self.entries if each.kind != "given"]

    def open_nodes(self) -> np.ndarray:
        """Return the nodes that the answers leave several classes for."""
        is_open = np.ones(len(self.graph.ids), dtype=bool)
        is_open[[node for node, each in self.verdicts.items() if each.state != "open"]] = False
        return np.flatnonzero(is_open)

    def probabilities(self) -> np.ndarray:
        """Return every node's class probabilities, with the answers applied."""
        if self.learner.X_training is None:
            raise ValueError("There are no answers yet, so nothing can be predicted.")
        return self.learner.estimator.label_distributions_

    def passes(self, expert: str) -> frozenset[tuple[int, int]]:
        """Return the (node, class) pairs to which an expert said "don't know"."""
        return frozenset(e[1:3] for e in self.entries if e.kind == "unknown" and e.expert == expert)

    def plan(self, expert: Expert, n: int, taken: Collection[int]) -> list[tuple[int, int]]:
        """Return up to `n` (node, class) questions for an expert, the best first."""
        pool = self.open_nodes()
        pool = pool[~np.isin(pool, list(taken))]
        passes = np.array(sorted(self.passes(expert.name)), dtype=np.intp).reshape(-1, 2)
        # Who cannot place a node seldom can at the next try, so those nodes come last.
        is_passed = np.isin(pool, passes[:, 0])
        pairs = _ask(self.learner, pool[~is_passed], n, expert)
        if len(pairs) < n and is_passed.any():
            learner = copy.copy(self.learner)
            learner.tell(passes[:, 0], passes[:, 1], [None] * len(passes))
            pairs += _ask(learner, pool[is_passed], n - len(pairs), expert)
        return pairs


def _ask(
    learner: GraphActiveLearner, pool: np.ndarray, n: int, expert: Expert
) -> list[tuple[int, int]]:
    try:
        questions = learner.ask(pool, n, classes=expert.codes)
    except ExhaustedPoolError:
        return []
    return list(zip(questions.nodes.tolist(), questions.classes.tolist(), strict=True))


class Model:
    """Keeps a `Fit` in step with a project. It holds no lock on the file while it computes."""

    def __init__(self, store: Store, strategy: Any = None) -> None:
        self._store, self._strategy = store, strategy
        self._lock = threading.Lock()
        self._graph, self._revision = load_graph(store.db)
        self._state: tuple[int, int, int] | None = None

    def current(self) -> Fit:
        """Return the learner that has been taught the whole log."""
        with self._lock:
            with self._store.knowledge() as knowledge:
                state = (
                    knowledge.last_entry,
                    knowledge.n_classes,
                    self._store.db.setting("revision"),
                )
                if state == self._state:
                    return self._fit
                entries, verdicts = list(knowledge.entries.values()), dict(knowledge.verdicts)
            if state[2] != self._revision:
                self._graph, self._revision = load_graph(self._store.db)
            learner = self._replay(self._graph, entries, state[1])
            self._fit: Fit = Fit(self._graph, learner, entries, verdicts)
            self._state = state
            return self._fit

    def record_drift(self, fit: Fit, *, every: int = 1) -> None:
        """Store the share of predictions that the latest answers changed, for `status` to show."""
        answers, stored = fit.answers, self._store.db.setting("drift")
        window = min(_DRIFT_WINDOW, len(answers) // 2)
        if not window or (stored and abs(len(answers) - Drift(*stored).n_answers) < every):
            return
        latest, nodes = {each.entry for each in answers[-window:]}, fit.open_nodes()
        earlier = [each for each in fit.entries if each.entry not in latest]
        if len(nodes) == 0 or all(each.kind == "unknown" for each in earlier):
            return
        now = fit.probabilities()
        before = self._replay(fit.graph, earlier, now.shape[1]).predict(nodes)
        share = float(np.mean(before != now[nodes].argmax(axis=1)))
        # A project on a full or read-only disk can still be exported.
        with suppress(StorageError):
            self._store.db.set_setting("drift", Drift(len(answers), window, share))

    def _replay(self, graph: UserGraph, entries: list[Entry], n_classes: int) -> Any:
        learner = make_learner(graph, n_classes, self._strategy)
        clear = [(e.node, e.code, e.kind == "no") for e in entries if e.kind != "unknown"]
        if clear:
            nodes, codes, is_no = np.array(clear).T
            rows = (codes[:, None] == np.arange(n_classes)) != is_no[:, None]
            # A project lists its conflicts for review; until then they count as votes.
            with warnings.catch_warnings(action="ignore", category=ConflictWarning):
                learner.teach(nodes, rows.astype(float))
        return learner
