"""Build a batch in which each pick may change the scores for the next."""

from collections.abc import Callable, Sequence

import numpy as np

from skgraph_al._progress import progress
from skgraph_al.strategies._base import Picks


def greedy(
    rescore: Callable[[list[int]], np.ndarray], n_instances: int, first: Sequence[int] = ()
) -> Picks:
    """Take `first`, then each time the highest of `rescore(picks so far)` not yet taken.

    Examples
    --------
    >>> greedy(lambda picks: np.array([3.0, 2.0, 1.0 + 2 * len(picks)]), n_instances=2)
    (array([0, 2]), array([3., 3.]))
    """
    chosen: list[int] = []
    scores = []
    for step in progress(range(n_instances), desc="Choosing", unit="node"):
        current = np.array(rescore(chosen))
        current[chosen] = -np.inf
        chosen.append(int(first[step] if step < len(first) else current.argmax()))
        scores.append(current[chosen[-1]])
    return np.array(chosen), np.array(scores)
