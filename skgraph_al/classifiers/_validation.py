"""Read the held-out nodes that pick a network's epoch."""

from typing import Any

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
    return Targets.from_rows(positions, rows)
