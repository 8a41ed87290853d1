"""Combine all the label rows of each node into what is known about it."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp


class ConflictWarning(UserWarning):
    """The labels of a node rule out every class, so they are counted as votes."""


@dataclass(frozen=True)
class Targets:
    """What is known about each labelled node. The order of the rows it came from does not matter.

    Attributes
    ----------
    nodes : ndarray of shape (m,)
        Sorted positions of the labelled nodes.
    candidates : ndarray of bool, shape (m, n_classes)
        The classes that no row ruled out; for a conflicted node, those with a vote.
    distributions : ndarray of shape (m, n_classes)
        The mean of the node's soft labels over its candidates; uniform if it has none.
    is_set : ndarray of bool, shape (m,)
        Several candidates are left and no row says which is likelier.
    is_conflicted : ndarray of bool, shape (m,)
        The rows left no class, and `distributions` holds their vote shares.
    weights : ndarray of shape (m,)
        The mean weight of the node's rows, so "no, no, yes" counts as one label.
    likelihoods : ndarray of shape (m, n_classes)
        How well each class explains the node's rows, 1 at best. With no error rate these are the
        candidates; with one, each zero against a class multiplies its value by the odds of error,
        or by 1 / (the zeros in that row) if that is less.
    is_soft : ndarray of bool, shape (m,)
        A model should match `distributions`, not only explain `likelihoods`.
    error_rate : float

    Examples
    --------
    >>> no_to_first, no_to_last = [0, 0.6, 0.4], [1, 1, 0]
    >>> Targets.from_rows(np.array([4, 4]), np.array([no_to_first, no_to_last])).distributions
    array([[0., 1., 0.]])
    """

    nodes: np.ndarray
    candidates: np.ndarray
    distributions: np.ndarray
    is_set: np.ndarray
    is_conflicted: np.ndarray
    weights: np.ndarray
    likelihoods: np.ndarray
    is_soft: np.ndarray
    error_rate: float

    @classmethod
    def from_rows(
        cls,
        positions: np.ndarray,
        rows: np.ndarray,
        weights: np.ndarray | None = None,
        error_rate: float = 0.0,
    ) -> "Targets":
        """Combine the `rows` of `read_labels`, leaving out unlabelled and weightless ones."""
        weights = np.ones(len(rows)) if weights is None else weights
        used = rows.any(axis=1) & (weights > 0)
        rows, weights = rows[used], weights[used]
        nodes, node_of_row = np.unique(positions[used], return_inverse=True)
        sum_by_node = sp.csc_array(
            (np.ones(len(rows)), node_of_row, np.arange(len(rows) + 1)),
            shape=(len(nodes), len(rows)),
        )
        sums = rows.sum(axis=1)
        shares = rows * (weights / sums)[:, None]

        is_refused = rows == 0
        candidates = sum_by_node @ is_refused == 0
        is_conflicted = ~candidates.any(axis=1)
        is_distribution = sums < 1.5  # a set has two ones or more
        mass = sum_by_node @ (shares * (is_distribution | is_conflicted[node_of_row])[:, None])
        candidates[is_conflicted] = mass[is_conflicted] > 0
        has_several = candidates.sum(axis=1) > 1
        likelihoods, is_soft = candidates.astype(float), mass.any(axis=1) & has_several
        if error_rate:
            likelihoods = _fallible_likelihoods(is_refused, sum_by_node, error_rate)
            is_soft &= ~is_conflicted
        return cls(
            nodes=nodes,
            candidates=candidates,
            distributions=restrict(mass, candidates),
            is_set=~mass.any(axis=1) & has_several,
            is_conflicted=is_conflicted,
            weights=sum_by_node @ weights / np.bincount(node_of_row),
            likelihoods=likelihoods,
            is_soft=is_soft,
            error_rate=error_rate,
        )

    @property
    def is_hard(self) -> np.ndarray:
        """Whether one class is left, by a "yes" or by elimination."""
        return self.candidates.sum(axis=1) == 1

    @property
    def rows(self) -> np.ndarray:
        """One label row per node that says the same, in the form that `fit` takes."""
        return np.where(self.is_set[:, None], self.candidates, self.distributions)

    def all_candidates(self, n_nodes: int) -> np.ndarray:
        """Return the candidates of every node, labelled or not."""
        candidates = np.ones((n_nodes, self.candidates.shape[1]), dtype=bool)
        candidates[self.nodes] = self.candidates
        return candidates

    def apply(self, probabilities: np.ndarray, copy: bool = True) -> np.ndarray:
        """Return a model's `probabilities` for all nodes with the answers imposed on them."""
        result = probabilities.copy() if copy else probabilities
        result[self.nodes] = restrict(probabilities[self.nodes], self.likelihoods)
        if not self.error_rate:
            result[self.nodes[self.is_conflicted]] = self.distributions[self.is_conflicted]
        return result


def _fallible_likelihoods(
    is_refused: np.ndarray, sum_by_node: sp.csc_array, error_rate: float
) -> np.ndarray:
    odds = error_rate / (1 - error_rate)
    # At these odds each, many refused classes would together outweigh the one that a label names,
    # and a model would learn nothing from it. So no row is likelier wrong than right.
    strengths = np.maximum(np.log(np.maximum(is_refused.sum(axis=1), 1)) / -np.log(odds), 1)
    errors = sum_by_node @ (is_refused * strengths[:, None])
    return odds ** (errors - errors.min(axis=1, keepdims=True))


def restrict(probabilities: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Renormalise each row over its candidates; uniform over them where they have no mass."""
    kept = probabilities * candidates
    kept = np.where(kept.any(axis=1, keepdims=True), kept, candidates)
    return kept / kept.sum(axis=1, keepdims=True)


def as_probabilities(rows: np.ndarray) -> np.ndarray:
    """Return stored float32 rows as a float64 copy that sums to 1, as scikit-learn expects."""
    result = rows.astype(np.float64)
    result /= np.einsum("ij->i", result)[:, None]
    return result
