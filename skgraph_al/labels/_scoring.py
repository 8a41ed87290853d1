"""Accuracy against hard labels, soft labels and candidate sets."""

from typing import Any

import numpy as np

from skgraph_al.labels._rows import read_labels


def soft_accuracy(
    predicted: np.ndarray,
    y: Any,
    classes: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    allow_unlabelled: bool = False,
) -> float:
    """Return the mean credit of the `predicted` classes over the labelled rows of `y`.

    A prediction earns its probability in a soft label, and 1 for being in a candidate set.

    Examples
    --------
    >>> soft_accuracy(np.array([0, 1]), [[0.5, 0.5, 0], [0, 1, 1]], np.arange(3))
    0.75
    """
    is_table = np.ndim(y) == 2 and np.shape(y)[1] > 1
    # Hard labels may name a class that the model never saw: that is a miss, not an error.
    knows_columns = is_table or bool({-1, "-1", "nan"} & set(classes.tolist()))
    labels = read_labels(y, classes if knows_columns else None, allow_unlabelled=allow_unlabelled)
    if len(labels.rows) != len(predicted):
        raise ValueError(f"X has {len(predicted)} rows but y has {len(labels.rows)}.")
    if isinstance(labels.classes[0], str) != isinstance(classes[0], str):
        raise ValueError(f"y holds {labels.classes.tolist()}; the classes are {classes.tolist()}.")
    credit = (labels.rows * (predicted[:, None] == labels.classes)).sum(axis=1)
    counted = labels.rows.any(axis=1) * (1.0 if weights is None else weights)
    if not counted.any():
        raise ValueError("y has no labelled sample with a weight above zero.")
    return float(np.average(credit, weights=counted))
