"""Simulated experts, and what their answers cost."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from skgraph_al._parameters import check_number, make_generator
from skgraph_al.graph import NodeIndex


@dataclass(frozen=True)
class Costs:
    """The price of each kind of answer.

    Parameters
    ----------
    question : float, default=1
        One yes/no answer.
    exact : float, optional
        One exact label. By default n_classes − 1 questions, the most that it can take.

    Examples
    --------
    >>> Costs().exact_price(n_classes=7), Costs(exact=1).exact_price(n_classes=7)
    (6, 1)
    """

    question: float = 1
    exact: float | None = None

    def __post_init__(self) -> None:
        check_number("question", self.question, positive=True)
        if self.exact is not None:
            check_number("exact", self.exact, positive=True)

    def exact_price(self, n_classes: int) -> float:
        """Return the price of an exact label."""
        return self.question * (n_classes - 1) if self.exact is None else self.exact


def full_budget(n_classes: int, costs: Costs | None = None) -> float:
    """Return the price of 20 exact labels per class, the budget of the IGP paper.

    Examples
    --------
    >>> full_budget(7)
    840
    """
    return 20 * n_classes * (costs or Costs()).exact_price(n_classes)


class _Oracle:
    def __init__(
        self,
        nodes: Any,
        labels: Any,
        price: float = 1,
        *,
        error_rate: float = 0.0,
        random_state: Any = None,
    ) -> None:
        check_number("price", price, positive=True)
        check_number("error_rate", error_rate, below=1)
        self._rng = make_generator(random_state)
        self.error_rate = error_rate
        self._labels = column_or_1d(labels)
        self._index = NodeIndex(len(self._labels), nodes)
        self.price = price
        self.n_answers = 0

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({len(self._labels):,} nodes, {self.n_answers:,} answers at "
            f"{self.price:g} each)"
        )

    @property
    def spent(self) -> float:
        """The cost of all answers so far."""
        return self.n_answers * self.price

    def _reveal(self, nodes: Any) -> np.ndarray:
        labels = self._labels[self._index.positions(nodes)]
        self.n_answers += len(labels)
        return labels

    def _errs(self, n_answers: int) -> np.ndarray:
        return self._rng.random(n_answers) < self.error_rate


class ExactOracle(_Oracle):
    """An expert who names the class of any of `nodes`, at `price` each.

    With the chance `error_rate`, the answer is one of the other classes, drawn at random.

    Examples
    --------
    >>> oracle = ExactOracle([10, 11], ["cat", "dog"], price=6)
    >>> oracle.label([11]).tolist(), oracle.spent
    (['dog'], 6)
    """

    def label(self, nodes: Any) -> np.ndarray:
        """Return the class of each node id."""
        labels = self._reveal(nodes)
        if self.error_rate and len(classes := np.unique(self._labels)) > 1:
            shifts = self._errs(len(labels)) * self._rng.integers(1, len(classes), len(labels))
            labels = classes[(np.searchsorted(classes, labels) + shifts) % len(classes)]
        return labels


class YesNoOracle(_Oracle):
    """An expert who only says whether one of `nodes` has a given class, at `price` each.

    With the chance `error_rate`, the answer is flipped.

    Examples
    --------
    >>> oracle = YesNoOracle([10, 11], ["cat", "dog"])
    >>> oracle.answer([10, 11], ["cat", "cat"]).tolist(), oracle.spent
    ([True, False], 2)
    """

    def answer(self, nodes: Any, classes: Any) -> np.ndarray:
        """Return whether each node id has the matching class."""
        asked = np.ravel(classes)
        if len(asked) != len(nodes):
            raise ValueError(f"Got {len(nodes)} nodes but {len(asked)} classes.")
        if len(asked) and isinstance(asked[0], str) != isinstance(self._labels[0], str):
            raise ValueError(
                f"Asked about the class {asked.tolist()[0]!r}, but the oracle's labels are like "
                f"{self._labels[:1].tolist()[0]!r}, so every answer would be no."
            )
        return (self._reveal(nodes) == asked) != self._errs(len(asked))
