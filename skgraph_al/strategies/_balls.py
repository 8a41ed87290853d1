"""Find the points near each point, in about linear time."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from sklearn.neighbors import NearestNeighbors

from skgraph_al.strategies._geometry import distances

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
    everyone = np.arange(len(points))
    pairs = [(everyone, everyone)]
    for cell in _cells(points, everyone):
        search = NearestNeighbors(n_neighbors=min(_BALL_SIZE, len(cell)), algorithm="brute")
        lengths, neighbours = search.fit(points[cell]).kneighbors(points[cell])
        rows, ranks = np.nonzero(lengths <= radius)
        pairs.append((cell[rows], cell[neighbours[rows, ranks]]))
    centres, members = np.hstack(pairs)
    return sp.csr_array((np.ones(len(centres)), (centres, members))).sign()


def _cells(points: np.ndarray, members: np.ndarray) -> Iterator[np.ndarray]:
    """Halve `members` across their longest extent until the parts are small."""
    if len(members) <= _CELL_SIZE:
        yield members
        return
    order = np.argsort(points[members] @ _long_axis(points[members]), kind="stable")
    for half in np.array_split(members[order], 2):
        yield from _cells(points, half)


def _long_axis(points: np.ndarray) -> np.ndarray:
    """Return the vector between two far-apart points, found by going to the farthest in turn."""
    start = end = points[0]
    for _ in range(3):
        start, end = end, points[distances(points, end[None]).argmax()]
    return end - start
