"""Read the held-out nodes that pick a network's epoch."""

import warnings
from typing import Any

import numpy as np

from skgraph_al.classifiers._problem import Problem
from skgraph_al.labels import Targets, read_labels


def read_validation(validation: Any, problem: Problem) -> Targets:
    """Return the labels of the pair (ids, labels), in the classes of `problem`."""
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise ValueError(
            f"validation must be a pair (node ids, labels), got {type(validation).__name__}."
        )
    try:
        positions = problem.data.index.positions(validation[0])
        rows = read_labels(validation[1], problem.classes).rows
    except ValueError as error:
        raise ValueError(f"validation must be a pair (node ids, labels). {error}") from error
    if len(positions) != len(rows) or len(rows) == 0:
        raise ValueError(
            f"validation needs one label for each of one or more nodes, got {len(positions)} "
            f"node ids and {len(rows)} labels."
        )
    if len(seen := np.intersect1d(positions, problem.targets.nodes)):
        warnings.warn(
            f"{len(seen)} validation node(s) are also labelled in y, so they are trained on and "
            f"favour a late epoch: {problem.data.index.ids(seen[:5]).tolist()}.",
            stacklevel=2,
        )
    return Targets.from_rows(positions, rows)
