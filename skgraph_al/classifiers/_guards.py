"""Catch the mistakes that would give a wrong answer in silence."""

import math
import traceback
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from skgraph_al.graph import NodeFeatures
from skgraph_al.graph._adjacency import is_networkx
from skgraph_al.labels import LabelRows

NODE_FORM_ADVICE = (
    "To split, resample or reorder nodes, use node form: pass all features as features= to the "
    "constructor, and node ids as X."
)
# With fewer rows, chance repeats look like a bootstrap sample.
_FEWEST_ROWS_TO_JUDGE = 50


def check_row_count(n_rows: int, n_nodes: int) -> None:
    """Refuse a part of the rows, as cross-validation makes."""
    if n_rows != n_nodes:
        raise ValueError(
            f"X has {n_rows} rows but the graph has {n_nodes} nodes. In matrix form X holds the "
            f"features of all nodes, in the adjacency's order. {NODE_FORM_ADVICE}"
        )


def check_not_reordered(features: NodeFeatures, training: NodeFeatures) -> None:
    """Refuse the training rows in another order."""
    given, known = _signatures(features), _signatures(training)
    tolerance = 1e-4 * np.abs(known).max()  # a pipeline may round differently the second time
    in_place, in_any_order = np.abs(given - known), np.abs(np.sort(given) - np.sort(known))
    if in_any_order.max() <= tolerance and in_place.max() > 100 * tolerance:
        raise ValueError(
            "X holds the training rows in another order, so they no longer match the graph. Pass "
            f"the adjacency in the same order to predict. {NODE_FORM_ADVICE}"
        )


def check_not_bootstrapped(features: NodeFeatures, labels: LabelRows) -> None:
    """Refuse rows that repeat, labels and all, just as in a sample drawn with replacement."""
    n_rows = len(labels.rows)
    if n_rows < _FEWEST_ROWS_TO_JUDGE:
        return
    signatures = _signatures(features)
    _, repeats = np.unique(signatures, return_counts=True)
    # In such a sample the rows seen once, twice and more often follow a Poisson law of mean 1.
    observed = np.bincount(np.minimum(repeats, 3), minlength=4)[1:]
    expected = n_rows * np.array([1, 0.5, math.e - 2.5]) / math.e
    if (np.abs(observed - expected) > 2.5 * np.sqrt(expected)).any():
        return
    if len(np.unique(signatures + _project(labels.rows))) == len(repeats):
        raise ValueError(
            "The rows of X repeat like a bootstrap sample, so they no longer match the graph. "
            + NODE_FORM_ADVICE
        )


def check_wrapper(y: Any, labels: LabelRows, is_matrix_form: bool) -> None:
    """Refuse what scikit-learn's ensembles and multiclass wrappers would get wrong.

    They number the classes of y, -1 included, before they call `fit`. Its arguments keep no trace
    of that, so the callers are looked at. In a parallel fit they are the same.
    """
    callers = [str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(None)]
    in_ensemble = any(name.startswith("sklearn.ensemble.") for name in callers)
    if is_matrix_form and (in_ensemble or "sklearn.multiclass" in callers):
        raise ValueError(
            "VotingClassifier, BaggingClassifier, OneVsRestClassifier and their like make a class "
            "of -1 (unlabelled), so they need node form: features= in the constructor, and the "
            "labelled node ids as X."
        )
    if in_ensemble and np.ndim(y) == 1 and not labels.rows.any(axis=0).all():
        raise ValueError(
            "classes= lists a class that y, or one fold of it, lacks, but an ensemble takes its "
            "classes from y. Leave classes= unset inside it."
        )


def check_numbered_index(features: Any, node_ids: Any) -> None:
    """Refuse a DataFrame of features whose index may be taken for the ids of node form."""
    if isinstance(features, pd.DataFrame) and node_ids is None:
        index = features.index
        if index.dtype.kind in "iu" and not index.equals(pd.RangeIndex(len(index))):
            raise ValueError(
                "The index of features holds numbers, but not 0 to n - 1 in order, so X could hold "
                "either them or positions. Pass node_ids=features.index, or reset the index."
            )


def check_same_order(features: Any, adjacency: Any, node_ids: Any) -> None:
    """Refuse inputs that name the same nodes in different orders: rows are matched by position."""
    tables = {"the index of features": features, "the index of adjacency": adjacency}
    orders = {
        name: table.index
        for name, table in tables.items()
        if isinstance(table, pd.DataFrame)
        # Row numbers name no nodes, and nor does an index that the ids are a column under.
        and not table.index.equals(pd.RangeIndex(len(table)))
        and not (isinstance(node_ids, pd.Series) and node_ids.index.equals(table.index))
    }
    if orders and node_ids is not None:
        orders["node_ids"] = pd.Index(np.ravel(node_ids))
    elif orders and is_networkx(adjacency):
        nodes = pd.Index(list(adjacency))
        orders["the NetworkX graph"] = nodes.sort_values() if nodes.dtype.kind in "iu" else nodes
    for (name, order), (other_name, other) in combinations(orders.items(), 2):
        if len(order) == len(other) and not order.equals(other) and other.isin(order).all():
            raise ValueError(
                f"The nodes are in another order in {name} than in {other_name}, but rows are "
                "matched by position. Reorder the table with .loc; or, if its index does not name "
                "the nodes, drop it with .reset_index(drop=True)."
            )


def check_unlabelled_not_encoded(labels: LabelRows) -> None:
    """Refuse labels in which a `LabelEncoder` seems to have turned -1 into class 0."""
    counts = labels.rows.sum(axis=0)
    if (
        len(counts) > 2
        and np.array_equal(labels.classes, np.arange(len(counts)))
        and counts.sum() == len(labels.rows)
        and counts[0] > len(labels.rows) / 2
    ):
        raise ValueError(
            "Every node is labelled and most have class 0, which is what VotingClassifier and "
            "other label encoders make of -1 (unlabelled). Use node form with those: features= in "
            "the constructor and the labelled node ids as X. If the labels are real, pass classes=."
        )


def _signatures(features: NodeFeatures) -> np.ndarray:
    return features.derived("row_signatures", lambda: _project(features.matrix))


def _project(matrix: Any) -> np.ndarray:
    """Return one number per row, equal for equal rows and almost surely for no others."""
    direction = np.random.default_rng(0).standard_normal(matrix.shape[1])
    # BLAS rounds a row by where it stands; einsum does not.
    is_dense = isinstance(matrix, np.ndarray)
    return np.einsum("ij,j->i", matrix, direction) if is_dense else matrix @ direction
