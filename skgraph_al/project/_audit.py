"""Measure a frozen model's accuracy with yes/no questions about random nodes."""

import json
from typing import NamedTuple

from skgraph_al.project._knowledge import Knowledge
from skgraph_al.project._store import Store

CONFIDENCE = 0.95


class Audit(NamedTuple):
    """How often the labels that one model predicted are right.

    Attributes
    ----------
    n_answers : int
        The answers that the frozen model had learnt from.
    n_predicted : int
        The nodes that it predicted, from which the sample was drawn.
    right, wrong, unknown, pending : int
        The sampled nodes, by answer. `unknown` is "don't know" or a conflict.
    """

    n_answers: int
    n_predicted: int
    right: int
    wrong: int
    unknown: int
    pending: int

    @property
    def size(self) -> int:
        """The number of sampled nodes."""
        return self.right + self.wrong + self.unknown + self.pending

    @property
    def accuracy(self) -> float | None:
        """The share of "yes" among the clear answers, once no question is pending."""
        clear = self.right + self.wrong
        return self.right / clear if clear and not self.pending else None

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Clopper-Pearson interval.

        People skip the hard nodes, not random ones. So a node with no clear answer counts as wrong
        for the lower end and as right for the upper.

        Examples
        --------
        >>> [round(end, 3) for end in Audit(600, 9000, 80, 20, 0, 0).interval]
        [0.708, 0.873]
        """
        from scipy.special import betaincinv

        def lowest_share(count: int) -> float:
            tail = (1 - CONFIDENCE) / 2
            return float(betaincinv(count, self.size - count + 1, tail)) if count else 0.0

        return lowest_share(self.right), 1 - lowest_share(self.wrong)

    def __str__(self) -> str:
        if self.pending:
            return f"{self.size - self.pending} of {self.size} questions answered"
        low, high = self.interval
        estimate = "unknown" if self.accuracy is None else f"{self.accuracy:.1%}"
        unclear = f", {self.unknown} with no clear answer" if self.unknown else ""
        return (
            f"accuracy {estimate}, {CONFIDENCE:.0%} interval {low:.1%} to {high:.1%} "
            f"({self.size} of the {self.n_predicted:,} labels predicted after "
            f"{self.n_answers:,} answers{unclear})"
        )


def audits(store: Store, *, latest_only: bool = False) -> list[Audit]:
    """Return every audit with the answers that it has now, the oldest first."""
    results = []
    with store.knowledge() as knowledge:
        rows = store.db.run("SELECT n_answers, n_predicted, sample FROM audits ORDER BY audit")
        for *sizes, sample in rows[-1:] if latest_only else rows:
            outcomes = [_outcome(knowledge, *pair) for pair in json.loads(sample)]
            results.append(Audit._make([*sizes, *map(outcomes.count, Audit._fields[2:])]))
    return results


def pending_pairs(store: Store) -> list[tuple[int, int]]:
    """Return the (node, class) questions that the latest audit still needs."""
    with store.knowledge() as knowledge:
        sample = store.db.value("SELECT sample FROM audits ORDER BY audit DESC LIMIT 1") or "[]"
        pairs = [(node, code) for node, code in json.loads(sample)]
        return [pair for pair in pairs if _outcome(knowledge, *pair) == "pending"]


def _outcome(knowledge: Knowledge, node: int, predicted: int) -> str:
    verdict = knowledge.verdict(node)
    if verdict.state == "conflict":
        return "unknown"
    if predicted not in verdict.candidates:
        return "wrong"
    if verdict.state != "open":
        return "right"
    return "unknown" if any(each.code == predicted for each in knowledge.about(node)) else "pending"
