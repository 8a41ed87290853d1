"""One view of a learner, a committee or a bare classifier, for every strategy to work from."""

import copy
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from skgraph_al._memory import require_memory, row_blocks
from skgraph_al._parameters import check_count
from skgraph_al._tensors import usable_device
from skgraph_al.graph import Influence, NodeFeatures, NodeIndex
from skgraph_al.labels import Targets, check_classes, read_labels
from skgraph_al.strategies._starvation import floored, rescue_scales

# Two masks, the probabilities and a strategy's copy of them.
_BYTES_PER_QUESTION = 10
_TILT = 1e-3


class ExhaustedPoolError(ValueError):
    """The pool is empty, or none of its nodes has a question left."""


@runtime_checkable
class NodeClassifier(Protocol):
    """What a strategy needs of a classifier.

    Once fitted it must also have `classes_`, `targets_` and `label_distributions_`.
    """

    classes: Any

    def node_index(self) -> NodeIndex:
        """Return the node ids, fitted or not."""

    def node_features(self) -> NodeFeatures:
        """Return every node's features, fitted or not."""

    def influence(self) -> Influence:
        """Return how labels spread, fitted or not."""


class Belief:
    """What a learner, committee or classifier knows and believes about every node.

    Attributes
    ----------
    estimators : list
        The classifier, or a committee's.
    index : NodeIndex
    influence : Influence
    classes : ndarray of shape (n_classes,)
    targets : Targets
        Every answer that the learner holds.
    candidates : ndarray of bool, shape (n_nodes, n_classes)
    is_open : ndarray of bool, shape (n_nodes,)
        Whether the node is unsettled.
    is_askable : ndarray of bool, shape (n_nodes, n_classes)
        The questions that are new, and that the expert may be able to answer.
    error_rate : float
    """

    def __init__(self, learner: Any) -> None:
        members = getattr(learner, "learner_list", [learner])
        self.estimators = [_classifier_of(member) for member in members]
        self.index = self.estimators[0].node_index()
        self.influence = _influence_of(self.estimators[0])
        self.classes = _common_classes(self.estimators)
        n_nodes, n_classes = self.influence.graph.n_nodes, len(self.classes)
        work = f"Choosing among {n_nodes:,} nodes and {n_classes:,} classes"
        require_memory(_BYTES_PER_QUESTION * n_nodes * n_classes, work)
        self._fitted = [each for each in self.estimators if hasattr(each, "targets_")]

        # A bootstrapped model has not seen every answer of its learner, nor the other way round.
        known = [(each.targets_.nodes, each.targets_.rows) for each in self._fitted]
        known += [
            (self.index.positions(each.X_training), read_labels(each.y_training, self.classes).rows)
            for each in members
            if getattr(each, "X_training", None) is not None
        ]
        nothing = np.empty(0, dtype=np.intp), np.empty((0, len(self.classes)))
        positions, rows = map(np.concatenate, zip(nothing, *known, strict=True))
        self.targets = Targets.from_rows(positions, rows)

        self.candidates = self.targets.all_candidates(n_nodes)
        self.is_open = np.ones(n_nodes, dtype=bool)
        self.is_open[self.targets.nodes] = ~self.targets.is_hard
        # Each class of a conflicted node has been refused already.
        for targets in (self.targets, *(each.targets_ for each in self._fitted)):
            self.is_open[targets.nodes[targets.is_conflicted]] = False
        self.is_askable = self.candidates.copy()
        self.is_askable[~self.is_open] = False
        for member in members:
            if hasattr(member, "withhold_questions"):
                member.withhold_questions(self)
        self.error_rate = getattr(self.estimators[0], "error_rate", 0.0)

    def open_rows(self, pool: np.ndarray, n_instances: int) -> np.ndarray:
        """Check a query, and return the first row of each open node in `pool` (node positions)."""
        check_count("n_instances", n_instances)
        if len(pool) == 0:
            raise ExhaustedPoolError("The pool is empty.")
        rows, has_question = np.arange(len(pool)), np.asarray(self.is_askable.any(axis=1))
        first_row = np.full(len(self.is_open), len(pool))
        np.minimum.at(first_row, pool, rows)
        rows = rows[(first_row[pool] == rows) & has_question[pool]]
        if len(rows) == 0:
            raise ExhaustedPoolError(
                "The pool is exhausted: its nodes are settled, or have no question left to ask."
            )
        return rows

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Each node's class probabilities given the answers, as float32; a committee's mean."""
        if self._fitted:
            first, *others = (each.label_distributions_ for each in self._fitted)
            total = np.array(first, dtype=np.float32)
            for each in others:
                total += each
            mean = total / len(self._fitted) if others else total
            # Where answers may be wrong, the model has already weighed them.
            return mean if self.error_rate else self.targets.apply(mean, copy=False)
        # Uniform, but for a tilt that spreads the first questions over the classes.
        n_nodes, n_classes = self.candidates.shape
        tilted = np.full((n_nodes, n_classes), 1 / (n_classes + _TILT), dtype=np.float32)
        tilted[np.arange(n_nodes), np.arange(n_nodes) % n_classes] *= 1 + _TILT
        return self.targets.apply(tilted, copy=False)

    def model_probabilities(self, nodes: np.ndarray) -> np.ndarray:
        """Return the probabilities at node positions before their own answers are applied."""
        if not self._fitted:
            return np.full((len(nodes), len(self.classes)), 1 / len(self.classes))
        return np.mean([each.predict_proba(self.index.ids(nodes)) for each in self._fitted], axis=0)

    def question_probabilities(self, nodes: np.ndarray) -> np.ndarray:
        """Return `probabilities` at `nodes`, starved classes scaled up. Never for predictions."""
        result = np.empty((len(nodes), len(self.classes)), dtype=np.float32)
        for rows in row_blocks(*result.shape):
            scaled = floored(self.probabilities[nodes[rows]], self.candidates[nodes[rows]])
            scaled *= self._rescue_scales
            np.divide(scaled, np.einsum("ij->i", scaled)[:, None], out=result[rows])
        return result

    @cached_property
    def _rescue_scales(self) -> np.ndarray:
        scales = rescue_scales(self.probabilities, self.candidates, self.is_open, self.targets)
        return np.minimum(scales, 1e30).astype(np.float32)


def _influence_of(estimator: Any) -> Influence:
    """Return the classifier's influence, on its device."""
    influence = copy.copy(estimator.influence())
    work = influence.graph.adjacency.nnz * max(influence.n_hops, 1)
    influence.device = usable_device(getattr(estimator, "device", "cpu"), work)
    return influence


def _classifier_of(member: Any) -> Any:
    estimator = member.estimator if hasattr(member, "query_strategy") else member
    if not isinstance(estimator, NodeClassifier):
        raise ValueError(
            "Graph strategies need a skgraph_al classifier in node form (features= given, "
            f"transformers in preprocessor=), got {type(estimator).__name__}."
        )
    return estimator


def _common_classes(estimators: list[Any]) -> np.ndarray:
    listed = [getattr(each, "classes_", each.classes) for each in estimators]
    if any(classes is None for classes in listed):
        raise ValueError("Before the first label the classes are unknown: pass classes=.")
    classes = check_classes(listed[0])
    if not all(np.array_equal(classes, other) for other in listed):
        raise ValueError("The committee's members know different classes: pass them all classes=.")
    if len(classes) < 2:
        raise ValueError(f"Only the class {classes.tolist()} is known: pass them all as classes=.")
    return classes
