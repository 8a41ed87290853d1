"""Split the class scores of a linear model among the nodes, and among the answers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skgraph_al._parameters import check_choice
from skgraph_al.classifiers import DiffusionClassifier, SGCClassifier
from skgraph_al.explain._models import innermost, position_of

_NEGLIGIBLE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Contributions:
    """Two accounts of one node's class scores. Its probabilities are softmax(scores + intercept).

    Attributes
    ----------
    node : node id
    scores, intercept : Series
        By class.
    by_node : DataFrame
        What each node's features add to each class's score, for the nodes that add anything.
        Its columns sum to `scores`.
    by_answer : DataFrame
        What each answered node's label adds. Its columns sum to `scores` − `remainder`.
    predictions : Series
        The model's class for each node in `by_node`.
    answers : Series
        The likeliest class under each label in `by_answer`, or None where that is a tie.
    is_pseudo : Series of bool
        Which of those labels an `M3SClassifier` gave itself.
    """

    node: Any
    scores: pd.Series
    intercept: pd.Series
    by_node: pd.DataFrame
    by_answer: pd.DataFrame
    predictions: pd.Series
    answers: pd.Series
    is_pseudo: pd.Series

    def __repr__(self) -> str:
        return (
            f"Contributions(node {self.node!r} is {self.prediction!r}, from {len(self.by_node)} "
            f"nodes and {len(self.by_answer)} answers, which leave {self.remainder_share:.1%})"
        )

    @property
    def prediction(self) -> Any:
        """The model's class for the node."""
        return self._ranking()[0]

    @property
    def runner_up(self) -> Any:
        """The next likeliest class."""
        return self._ranking()[1]

    @property
    def remainder(self) -> pd.Series:
        """The part of each score that no answer accounts for, as training stops short."""
        return self.scores - self.by_answer.sum()

    @property
    def remainder_share(self) -> float:
        """The length of `remainder` over that of `scores`. Trust `by_answer` if it is small.

        Scores too short to move a probability count as 0.01 long.
        """
        return math.hypot(*self.remainder) / max(math.hypot(*self.scores), _NEGLIGIBLE)

    def support(self, by: str = "node", against: Any = None) -> pd.Series:
        """Return what each "node" or "answer" adds to the prediction's lead, the largest first.

        The lead is in log-odds, over the class `against`; by default the runner-up.
        """
        check_choice("by", by, ("node", "answer"))
        table = self.by_node if by == "node" else self.by_answer
        against = self.runner_up if against is None else against
        if against not in table.columns:
            raise ValueError(f"against must be one of {table.columns.tolist()}, got {against!r}.")
        lead = table.loc[:, self.prediction] - table.loc[:, against]
        return lead.sort_values(key=abs, ascending=False, kind="stable").rename("support")

    def _ranking(self) -> list[Any]:
        return (
            (self.scores + self.intercept)
            .sort_values(key=np.negative, kind="stable")
            .index.tolist()
        )


def contributions(estimator: Any, node: Any) -> Contributions:
    """Return what each node and each answer adds to one node's class scores. Nothing is fitted.

    Parameters
    ----------
    estimator : fitted DiffusionClassifier or SGCClassifier, or an M3SClassifier round one
    node : node id
        For a classifier in matrix form, a row number.

    Examples
    --------
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = DiffusionClassifier(graph.adjacency, graph.features)
    >>> why = contributions(model.fit(graph.nodes[:30], graph.labels[:30]), 100)
    >>> why.by_answer.shape, why.remainder_share < 0.01
    ((30, 3), True)
    """
    model = innermost(estimator)
    if not isinstance(model, DiffusionClassifier | SGCClassifier):
        raise TypeError(
            f"contributions needs a linear model, DiffusionClassifier or SGCClassifier, got "
            f"{type(model).__name__}. For a network that passes messages, use GraphMask."
        )
    if len(model.classes_) < 2:
        raise ValueError("The model knows only one class, so there is no choice to explain.")
    index, targets = model.fitted_data().index, model.targets_
    position = position_of(node, index)
    by_node, by_answer = model.contributions(position)

    sources = np.flatnonzero(by_node.any(axis=1))
    classes = pd.Index(model.classes_, name="class")
    nodes, answered = (pd.Index(index.ids(each), name="node") for each in (sources, targets.nodes))
    predicted = model.probabilities_[sources].argmax(axis=1)
    is_likeliest = targets.distributions == targets.distributions.max(axis=1, keepdims=True)
    answers = model.classes_[is_likeliest.argmax(axis=1)].astype(object)
    answers[is_likeliest.sum(axis=1) > 1] = None
    return Contributions(
        node=index.ids(np.array([position])).tolist()[0],
        scores=pd.Series(by_node.sum(axis=0, dtype=np.float64), classes),
        intercept=pd.Series(model.intercept_, classes, dtype=np.float64, copy=True),
        by_node=pd.DataFrame(by_node[sources], nodes, classes),
        by_answer=pd.DataFrame(by_answer, answered, classes),
        predictions=pd.Series(model.classes_[predicted], nodes),
        answers=pd.Series(answers, answered, dtype=object),
        is_pseudo=pd.Series(~np.isin(targets.nodes, estimator.targets_.nodes), answered),
    )
