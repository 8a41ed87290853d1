"""What the log of answers says about each node."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

POSITIVE = ("yes", "exact", "given")
_KIND_AND_CODE = attrgetter("kind", "code")


class Entry(NamedTuple):
    """A row of the log. `code` is the number of its class."""

    entry: int
    node: int
    code: int
    kind: str
    expert: str
    at: float
    question: str | None
    undoes: int | None


class Verdict(NamedTuple):
    """A node is "open", "confirmed", "eliminated" or in "conflict", with these classes left."""

    state: str
    candidates: frozenset[int]

    @property
    def code(self) -> int | None:
        """The class of a settled node."""
        return min(self.candidates) if len(self.candidates) == 1 else None


def judge(entries: Iterable[Entry], n_classes: int) -> Verdict:
    """Combine a node's answers. Elimination is never stored, so a new class reopens it."""
    return _judge(frozenset(map(_KIND_AND_CODE, entries)), n_classes)


@lru_cache(maxsize=4096)
def _judge(answers: frozenset[tuple[str, int]], n_classes: int) -> Verdict:
    affirmed = frozenset(code for kind, code in answers if kind in POSITIVE)
    refused = {code for kind, code in answers if kind == "no"}
    left = (affirmed or frozenset(range(n_classes))) - refused
    if len(affirmed) > 1 or not left:
        return Verdict("conflict", frozenset())
    return Verdict("confirmed" if affirmed else "eliminated" if len(left) == 1 else "open", left)


class Knowledge:
    """The answers that stand, and tallies that are kept up as the log grows.

    Attributes
    ----------
    entries : dict
        The entries that were not undone, by number and in order.
    verdicts : dict
        Per node that ever had an answer.
    tally : Counter
        Nodes per (state, class); the class is None unless they are settled.
    kinds : Counter
        Entries per (kind, expert).
    """

    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes
        self.last_entry = 0
        self.entries: dict[int, Entry] = {}
        self.verdicts: dict[int, Verdict] = {}
        self.tally: Counter[tuple[str, int | None]] = Counter()
        self.kinds: Counter[tuple[str, str]] = Counter()
        self._by_node: dict[int, tuple[Entry, ...]] = {}

    def absorb(self, rows: list[Entry]) -> None:
        """Take in the next rows of the log."""
        if not rows:
            return
        for new in rows:
            if new.undoes is None:
                self._by_node[new.node] = (*self._by_node.get(new.node, ()), new)
                self.entries[new.entry] = new
            else:
                old = self.entries.pop(new.undoes)
                self._by_node[new.node] = tuple(e for e in self._by_node[new.node] if e != old)
                self.kinds[old.kind, old.expert] -= 1
        # Counted in bulk, since a node table may bring a label for every node.
        self.kinds.update((new.kind, new.expert) for new in rows if new.undoes is None)
        after = {new.node: judge(self._by_node[new.node], self.n_classes) for new in rows}
        change = Counter(after.values())
        change.subtract(self.verdicts[node] for node in after.keys() & self.verdicts.keys())
        for verdict, count in change.items():
            self.tally[verdict.state, verdict.code] += count
        self.verdicts |= after
        self.last_entry = rows[-1].entry

    def about(self, node: int) -> list[Entry]:
        """Return the answers that stand about a node."""
        return list(self._by_node.get(node, ()))

    def verdict(self, node: int) -> Verdict:
        """Return what is known about any node."""
        return self.verdicts.get(node) or judge((), self.n_classes)

    def count(self, *kinds: str, expert: str | None = None) -> int:
        """Count the answers of these kinds, by one expert or by all."""
        return sum(n for (k, who), n in self.kinds.items() if k in kinds and expert in (None, who))

    @property
    def n_answers(self) -> int:
        """How many answers stand, without the labels that came with the nodes."""
        return self.count("yes", "no", "unknown", "exact")

    def n_nodes(self, state: str) -> int:
        """Count the nodes in a state other than "open"."""
        return sum(n for (each, _), n in self.tally.items() if each == state)

    def may_ask(self, node: int, code: int, expert: str) -> bool:
        """Whether a question can teach something, and this expert has not passed on it."""
        verdict = self.verdict(node)
        passed = any(each[2:5] == (code, "unknown", expert) for each in self.about(node))
        return verdict.state == "open" and code in verdict.candidates and not passed
