"""Find the points near each point, in about linear time."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from skgraph_al._clusters import squared_distances, squared_lengths
from skgraph_al._memory import row_blocks
from skgraph_al._progress import progress

_CELL_SIZE = 4096
# Without a limit, many equal points, such as the leaves of a star, would fill an n × n matrix.
_BALL_SIZE = 32


def diameter(points: np.ndarray) -> float:
    """Estimate the largest distance between two points. It is never above it, nor below half."""
    return float(np.linalg.norm(_long_axis(points)))


def balls(points: np.ndarray, radius: float) -> sp.csr_array:
    """Return a 0/1 matrix whose row i marks i and its nearest points within `radius`.

    Only the 32 nearest count, and only those in the same cell of at most 4096 points.

    Examples
    --------
    >>> balls(np.array([[0.0], [1.0], [3.0]]), radius=1.5).toarray()
    array([[1., 1., 0.],
           [1., 1., 0.],
           [0., 0., 1.]])
    """
    everyone = np.arange(len(points), dtype=np.int32)
    pairs = [(everyone, everyone)]
    for cell in progress(list(_cells(points, everyone)), desc="Finding balls", unit="cell"):
        # About their mean, the points' distances lose the least to rounding.
        inside = points[cell] - points[cell].mean(axis=0)
        squares, size = squared_lengths(inside), min(_BALL_SIZE, len(cell))
        for block in row_blocks(len(cell), 4 * len(cell)):
            found = squared_distances(inside[block], inside, squares)
            neighbours = np.argpartition(found, size - 1, axis=1)[:, :size]
            rows, ranks = np.nonzero(np.take_along_axis(found, neighbours, axis=1) <= radius**2)
            pairs.append((cell[block][rows], cell[neighbours[rows, ranks]]))
    centres, members = np.hstack(pairs)
    return sp.csr_array((np.ones(len(centres)), (centres, members))).sign()


def _cells(points: np.ndarray, members: np.ndarray) -> Iterator[np.ndarray]:
    """Cut `members` across their longest extent until the parts are small."""
    if len(members) <= _CELL_SIZE:
        yield members
        return
    # Cut between whole cells: halves would leave cells, and so the work per point, up to twice
    # as large at one size of graph as at another.
    n_cells = -(-len(members) // _CELL_SIZE)
    cut = len(members) * (n_cells // 2) // n_cells
    for part in np.split(members[_lengthwise(points[members])], [cut]):
        yield from _cells(points, part)


def _lengthwise(points: np.ndarray) -> np.ndarray:
    return np.argsort(points @ _long_axis(points), kind="stable")


def _long_axis(points: np.ndarray) -> np.ndarray:
    """Return the vector between two far-apart points, found by going to the farthest in turn."""
    start = end = points[0]
    squares = squared_lengths(points)
    for _ in range(3):
        start, end = end, points[squared_distances(end[None], points, squares).argmax()]
    return end - start
