"""Serve questions one at a time, at once, while the model refits in the background."""

import threading
import time
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from skgraph_al.project._catalog import Expert
from skgraph_al.project._dispatch import N_ATTEMPTS, Pair, choose, taken_nodes
from skgraph_al.project._records import Answer, Question, as_answers, as_questions

if TYPE_CHECKING:
    from skgraph_al.project._project import Project

# Questions planned per expert: enough to last a quick one through a slow refit.
_PLAN_LENGTH = 20
_ANSWERS_PER_DRIFT = 10
_LAST_LIVE_ANSWER = """
    SELECT entry FROM answers AS a JOIN questions USING (question)
    WHERE live AND a.expert = ? AND NOT EXISTS (SELECT 1 FROM answers WHERE undoes = a.entry)
    ORDER BY entry DESC LIMIT 1
"""


class Neighbour(NamedTuple):
    """A linked node whose class the answers have settled."""

    id: str
    label: str
    fields: dict[str, str]


class Neighbours(NamedTuple):
    """The closest settled neighbours of a node, all of them counted by class, and its degree."""

    closest: list[Neighbour]
    counts: dict[str, int]
    degree: int


class Desk:
    """Live questions for any number of experts. Its methods may be called from any thread.

    Parameters
    ----------
    project : Project
    minutes : float, default=10
        How long a question is kept from other experts. A later answer still counts.
    """

    def __init__(self, project: "Project", minutes: float = 10) -> None:
        self.project = project
        self._store, self._seconds = project.store, 60 * minutes
        self._fit = project.model.current()
        # The first plan prepares the graph, which no expert should have to wait for.
        self._fit.plan(Expert("", None), 1, ())
        self._plans: dict[Expert, list[Pair]] = {}
        self._last_seen: dict[Expert, float] = {}
        self._changed = threading.Condition()
        self._n_wanted = self._n_served = 0
        self._failure: Exception | None = None
        self._is_closed = False
        self._thread = threading.Thread(target=self._keep_planning, daemon=True)
        self._thread.start()

    def __repr__(self) -> str:
        return f"Desk({self.project!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def question(self, expert: str) -> Question | None:
        """Return an expert's open question or reserve the next; None if none is left for them."""
        for attempt in range(N_ATTEMPTS):
            with self._store.db.transaction():
                who = self._store.catalog.enrol(expert)
                question = self._current_or_next(who)
            is_exhausted = attempt > 0 and self._plans.get(who) == []
            if question is None and is_exhausted:
                break
            self._replan(who, wait=question is None)
            if question is not None:
                return question
        return None

    def answer(self, key: str, answer: bool | str | None, expert: str) -> int:
        """Do as `Project.answer`, and reserve the next question in the same write to disk."""
        with self._store.db.transaction():
            entry = self.project.answer(key, answer, expert)
            self._current_or_next(self._store.catalog.expert(expert))
        return entry

    def undo(self, entry: int, expert: str) -> None:
        """Withdraw an answer, and make its question the expert's open one again."""
        with self._store.db.transaction():
            name = self._store.catalog.enrol(expert).name
            undone = self._store.undo(entry, name)
            if undone.question is not None:
                asked = self._store.asked(undone.question)
                self.leave(name)
                if all(each.node != asked.node for each in self._store.reserved()):
                    self._store.reserve([(asked.node, asked.code)], name, self._seconds, live=True)

    def leave(self, expert: str) -> None:
        """Give an expert's open question back."""
        self._store.release("live AND expert = ?", self._store.catalog.expert(expert).name)

    def last_answer(self, expert: str) -> Answer | None:
        """Return the latest answer that stands of those an expert gave at a desk."""
        with self._store.knowledge() as knowledge:
            catalog = self._store.catalog
            entry = self._store.db.value(_LAST_LIVE_ANSWER, catalog.expert(expert).name)
            return entry and as_answers(catalog, [knowledge.entries[entry]])[0]

    def neighbours(self, node_id: str, limit: int = 5) -> Neighbours:
        """Return what the answers say about a node's neighbours. Predictions would sway people."""
        adjacency, catalog = self._fit.graph.adjacency, self._store.catalog
        with self._store.knowledge() as knowledge:
            node, names = catalog.node(node_id), list(catalog.classes())
            # A node that was added a moment ago is not in this fit's graph yet.
            row = (
                slice(*adjacency.indptr[node : node + 2]) if node < adjacency.shape[0] else slice(0)
            )
            linked = adjacency.indices[row][(-adjacency.data[row]).argsort(kind="stable")].tolist()
            shown: list[Neighbour] = []
            counts: Counter[str] = Counter()
            for other in filter(knowledge.verdicts.__contains__, linked):
                if (code := knowledge.verdicts[other].code) is not None:
                    counts[names[code]] += 1
                    if len(shown) < limit:
                        other_id, fields = catalog.describe(other)
                        shown.append(Neighbour(other_id, names[code], fields))
        return Neighbours(shown, dict(counts.most_common()), len(linked))

    def close(self) -> None:
        """Stop refitting."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()

    def _current_or_next(self, who: Expert) -> Question | None:
        store = self._store
        with store.knowledge() as knowledge:
            for each in store.reserved():
                if each.live and each.expert == who.name:
                    if who.knows(each.code) and knowledge.may_ask(each.node, each.code, who.name):
                        return as_questions(store.catalog, [each])[0]
                    store.release("question = ?", each.question)
        pairs = choose(store, who, self._plans.get(who, ()), 1)
        asked = store.reserve(pairs, who.name, self._seconds, live=True)
        return as_questions(store.catalog, asked)[0] if asked else None

    def _replan(self, who: Expert, *, wait: bool) -> None:
        with self._changed:
            self._last_seen = {e: at for e, at in self._last_seen.items() if e.name != who.name}
            self._last_seen[who] = time.monotonic()
            wanted = self._n_wanted = self._n_wanted + 1
            self._changed.notify_all()
            if wait:
                self._changed.wait_for(lambda: self._n_served >= wanted or self._is_closed)
                if self._failure is not None:
                    raise self._failure

    def _keep_planning(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._n_wanted > self._n_served or self._is_closed)
                if self._is_closed:
                    return
                wanted, since = self._n_wanted, time.monotonic() - max(self._seconds, 600)
                present = [who for who, at in self._last_seen.items() if at > since]
            failure = None
            try:
                self._plan_for(present)
            except Exception as error:  # raised in the thread of whoever runs out of questions
                failure = error
            with self._changed:
                self._n_served, self._failure = wanted, failure
                self._changed.notify_all()

    def _plan_for(self, present: list[Expert]) -> None:
        fit = self._fit = self.project.model.current()
        # Experts who can be asked the same share one batch, whose questions differ by design.
        groups: dict[Any, list[Expert]] = defaultdict(list)
        for who in present:
            groups[who.codes, fit.passes(who.name)].append(who)
        plans: dict[Expert, list[Pair]] = {}
        for group in groups.values():
            plan = fit.plan(group[0], _PLAN_LENGTH * len(group), taken_nodes(self._store))
            plans |= dict.fromkeys(group, plan)
            self._plans = self._plans | plans
        self._plans = plans
        self.project.model.record_drift(fit, every=_ANSWERS_PER_DRIFT)
