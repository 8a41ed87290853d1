"""What a strategy remembers from round to round.

It is kept on the classifier, not on the strategy. So learners can share a strategy, a pickled
learner goes on where it stopped, and a clone starts afresh.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from skgraph_al.graph import fingerprint
from skgraph_al.strategies._belief import Belief

_ATTRIBUTE = "_strategy_history"


class _Round(NamedTuple):
    problem: Hashable
    answers: Hashable
    answered: np.ndarray
    note: Any


class History:
    """The notes that the strategy called `name` left in the earlier rounds of this run.

    A round ends when the answers change, so asking twice changes nothing. A run ends when the
    classifier is fitted without answers that it had, or on another graph.

    Attributes
    ----------
    notes : list
        At most the latest `length`, oldest first.
    """

    def __init__(self, belief: Belief, name: str, length: int) -> None:
        self._owner, self._name = belief.estimators[0], name
        graph, targets = belief.influence.graph, belief.targets
        edges = graph.derived("fingerprint", lambda: fingerprint(graph.adjacency))
        answers = fingerprint((targets.nodes, targets.candidates))
        self._now = _Round((edges, len(belief.classes)), answers, targets.nodes, None)
        self._earlier = self._leading_here(getattr(self._owner, _ATTRIBUTE, {}).get(name, ()))
        self._earlier = self._earlier[-length:]
        self.notes = [each.note for each in self._earlier]

    def record(self, note: Any) -> None:
        """Leave this round's note, in place of any that it has."""
        rounds = (*self._earlier, self._now._replace(note=note))
        # A new dict, because shallow copies of the classifier share the old one.
        kept = {**getattr(self._owner, _ATTRIBUTE, {}), self._name: rounds}
        setattr(self._owner, _ATTRIBUTE, kept)

    def _leading_here(self, rounds: tuple[_Round, ...]) -> tuple[_Round, ...]:
        if not rounds or rounds[-1].problem != self._now.problem:
            return ()
        for number, each in enumerate(rounds):
            if each.answers == self._now.answers:
                return rounds[:number]
        return rounds if np.isin(rounds[-1].answered, self._now.answered).all() else ()
