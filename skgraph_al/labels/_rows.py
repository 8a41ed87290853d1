"""Read any form of y into one row of class weights per sample."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.utils import column_or_1d

from skgraph_al._memory import require_memory

# Putting -1 or NaN in a NumPy array of text turns it into text.
_UNLABELLED_MARKS = (-1, "-1", "-1.0", "nan")
# Admits rows rounded to three decimals.
_SUM_TOLERANCE = 5e-3


class LabelRows(NamedTuple):
    """Sorted `classes`, and per sample a distribution, a 0/1 set, or zeros if unlabelled."""

    classes: np.ndarray
    rows: np.ndarray


def read_labels(
    y: Any, classes: Any = None, *, allow_unlabelled: bool = False, allow_signs: bool = False
) -> LabelRows:
    """Validate hard labels, soft labels or candidate sets.

    Parameters
    ----------
    y : array-like of shape (n_samples,) or (n_samples, n_classes)
    classes : array-like, optional
        Sorted. By default the labels in `y`, or the column numbers of a 2-D `y`.
    allow_unlabelled : bool, default=False
        Accept -1, None, NaN and rows of zeros.
    allow_signs : bool, default=False
        Read labels that are exactly {-1, 1} as two classes.

    Examples
    --------
    >>> read_labels(["b", None, "a"], allow_unlabelled=True).rows
    array([[0., 1.],
           [0., 0.],
           [1., 0.]])
    """
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    classes = None if classes is None else check_classes(classes)
    values = _as_array(y)
    if values.ndim == 2 and values.shape[1] != 1:
        labels = _read_table(values, classes, getattr(y, "columns", None))
    else:
        _check_not_one_dummy(y, classes)
        labels = _read_column(column_or_1d(values, warn=True), classes, allow_signs)
    unlabelled = np.flatnonzero(~labels.rows.any(axis=1))
    if len(unlabelled) and not allow_unlabelled:
        raise ValueError(
            f"y is unlabelled (-1, None, NaN or all zeros) in rows {unlabelled[:5].tolist()}. "
            "With node ids as X, pass the labelled nodes only. If -1 is a class, list it in "
            "classes=."
        )
    return labels


def check_classes(classes: Any) -> np.ndarray:
    """Return `classes` as a new array, refusing a list that modAL would misread."""
    listed = np.array(classes)
    if listed.ndim != 1 or len(listed) == 0 or pd.isna(listed).any():
        raise ValueError(f"classes must be a flat list of class labels, got {classes!r}.")
    ordered = np.unique(listed)
    if not np.array_equal(ordered, listed):
        raise ValueError(
            "classes must be sorted and distinct, because modAL's Committee sorts them and would "
            f"return the wrong label. Use {ordered.tolist()}."
        )
    return listed


def encode_classes(labels: Any, classes: np.ndarray) -> np.ndarray:
    """Return the column of each label in `classes`."""
    labels = np.ravel(labels)
    # By value, so that 1, 1.0 and True agree after modAL's stacking has changed their type.
    column_of = {label: column for column, label in enumerate(classes.tolist())}
    try:
        return np.array([column_of[label] for label in labels.tolist()], dtype=np.intp)
    except KeyError as error:
        message = f"Got the unknown class {error}; the classes are {classes.tolist()}."
        if error.args[0] in range(len(classes)):
            message += (
                " A class is not given by its column number. Inside VotingClassifier, "
                "BaggingClassifier or cross_val_predict, which number them, leave classes= unset."
            )
        raise ValueError(message) from None


def _as_array(y: Any) -> np.ndarray:
    if isinstance(getattr(y, "dtype", None), pd.api.extensions.ExtensionDtype):
        return np.asarray(y.astype(object))  # or whole numbers beside a missing one become floats
    if sp.issparse(y):
        return y.toarray()
    try:
        return np.asarray(y)
    except ValueError as error:
        raise ValueError(
            "y mixes rows of different lengths. Pass hard labels as one-hot rows beside soft ones."
        ) from error


def _check_not_one_dummy(y: Any, classes: np.ndarray | None) -> None:
    """Refuse what `get_dummies` makes of a single class, which would be read as the label 1."""
    if not isinstance(y, pd.DataFrame) or not y.isin([1]).all(axis=None):
        return
    name, known = y.columns.tolist()[0], [] if classes is None else classes.tolist()
    is_flag = y.dtypes.iloc[0].kind == "b" and (classes is None or classes.dtype.kind != "b")
    if is_flag or (name in known and not isinstance(y.columns, pd.RangeIndex)):
        raise ValueError(
            f"y is one column of ones called {name!r}, which may be the class {name!r} or the "
            "label 1. Pass the labels themselves, as a Series, or a column for every class."
        )


def _read_column(y: np.ndarray, classes: np.ndarray | None, allow_signs: bool) -> LabelRows:
    codes, distinct = pd.factorize(y)  # None and NaN get the code -1
    found = distinct.tolist()
    if classes is not None:
        real = set(classes.tolist())
    else:
        real = {-1} if allow_signs and set(found) == {-1, 1} else set()
    is_class = np.array([v in real or v not in _UNLABELLED_MARKS for v in found], dtype=bool)
    if classes is None:
        classes = _infer_classes(distinct[is_class])

    work = f"Reading {len(y):,} labels of {len(classes):,} classes"
    require_memory(8 * (len(y) + len(found)) * len(classes), work)
    row_of_code = np.zeros((len(found) + 1, len(classes)))
    row_of_code[np.flatnonzero(is_class), encode_classes(distinct[is_class], classes)] = 1
    return LabelRows(classes, row_of_code[codes])


def _infer_classes(labels: np.ndarray) -> np.ndarray:
    if len(labels) == 0:
        raise ValueError("y has no labelled sample.")
    kind = pd.api.types.infer_dtype(labels)
    if kind in ("integer", "floating", "mixed-integer-float", "boolean"):
        labels = np.array(labels.tolist()) if labels.dtype == object else labels
        if not np.isfinite(labels).all():
            raise ValueError("Input y contains infinity.")
        if (labels % 1).any():
            raise ValueError(
                "Unknown label type: continuous. Soft labels take one column per class."
            )
    elif kind not in ("string", "bytes"):
        raise ValueError(f"Unknown label type: {kind}. Labels must be all numbers or all text.")
    return np.sort(labels)


def _read_table(y: np.ndarray, classes: np.ndarray | None, columns: Any) -> LabelRows:
    try:
        rows = y.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"A 2-D y must hold numbers, one column per class: {error}") from error
    # pandas also uses a RangeIndex for names that happen to be evenly spaced, such as 2, 1, 0.
    is_default = isinstance(columns, pd.RangeIndex) and (columns.start, columns.step) == (0, 1)
    if columns is not None and not is_default:
        # Named columns say which class they stand for, in whatever order they come.
        classes = check_classes(np.sort(columns.tolist())) if classes is None else classes
        rows = rows[:, np.argsort(encode_classes(columns, classes))]
    classes = np.arange(rows.shape[1]) if classes is None else classes
    if rows.shape[1] != len(classes):
        raise ValueError(f"y has {rows.shape[1]} columns but there are {len(classes)} classes.")
    if not np.isfinite(rows).all():
        raise ValueError("y contains NaN or infinity in its soft labels.")

    sums = rows.sum(axis=1)
    is_distribution = (rows >= 0).all(axis=1) & (np.abs(sums - 1) <= _SUM_TOLERANCE)
    invalid = np.flatnonzero(~is_distribution & ((rows != 0) & (rows != 1)).any(axis=1))
    if len(invalid):
        raise ValueError(
            f"Row {invalid[0]} of y is {rows[invalid[0]].tolist()}. A row must be a distribution "
            "(no negative value, sum 1) or a candidate set (zeros and ones)."
        )
    rows[is_distribution] /= sums[is_distribution, None]
    return LabelRows(classes, rows)
