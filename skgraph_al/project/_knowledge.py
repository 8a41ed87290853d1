"""What the log of answers says about each node."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

POSITIVE = ("yes", "exact", "given")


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
    return _judge(frozenset((each.kind, each.code) for each in entries), n_classes)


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
        self._by_node: dict[int, list[Entry]] = {}

    def absorb(self, new: Entry) -> None:
        """Take in the next row of the log."""
        about = self._by_node.setdefault(new.node, [])
        if new.undoes is None:
            about.append(new)
            self.entries[new.entry] = new
            self.kinds[new.kind, new.expert] += 1
        else:
            old = self.entries.pop(new.undoes)
            about.remove(old)
            self.kinds[old.kind, old.expert] -= 1
        if before := self.verdicts.get(new.node):
            self.tally[before.state, before.code] -= 1
        after = self.verdicts[new.node] = judge(about, self.n_classes)
        self.tally[after.state, after.code] += 1
        self.last_entry = new.entry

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
