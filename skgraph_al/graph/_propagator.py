"""Send columns of node values over a graph, on a CPU or a GPU."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

# Sizes in float32 numbers: a cache line, 2 MB and 32 MB.
_LINE = 16
_NEAR_CACHE = 2**19
_LAST_CACHE = 2**23
# Multiply-adds below which SciPy has finished before torch's threads have started.
_SMALL_PRODUCT = 2**19


class Propagator:
    """A float32 sparse matrix S, and the device on which it multiplies.

    Examples
    --------
    >>> shift = Propagator(sp.csr_array(np.eye(3, k=1, dtype=np.float32)))
    >>> shift.polynomial(np.array([0, 0, 1]), [0.5, 0.25, 0.125])
    array([0.125, 0.25 , 0.5  ], dtype=float32)
    """

    def __init__(self, matrix: Any, device: Any = "cpu") -> None:
        self.matrix, self.device = matrix, device

    def __matmul__(self, values: np.ndarray) -> np.ndarray:
        return self.polynomial(values, (0.0, 1.0))

    def polynomial(
        self,
        values: np.ndarray,
        weights: Sequence[float],
        report: Callable[[int], Any] | None = None,
    ) -> np.ndarray:
        """Return Σ_t weights[t] S^t values as float32. `report` counts columns times hops."""
        values = np.asarray(values, dtype=np.float32)
        is_cpu = str(self.device) == "cpu"
        n_rows, width = self.matrix.shape[0], values.size // len(values)
        if is_cpu and (width <= 1 or self.matrix.nnz * width < _SMALL_PRODUCT):
            return horner(self.matrix.__matmul__, values, weights)

        # Loading torch takes a second, which reading a graph should not.
        from skgraph_al._tensors import as_tensor, csr_product

        def step(states: Any) -> Any:
            if report is not None:
                report(states.shape[1])
            indices, offsets, entries = self._parts
            return csr_product(indices, offsets, entries, states)

        group = _group_width(len(values)) if is_cpu else width
        columns, result = values.reshape(-1, width), np.empty((n_rows, width), dtype=np.float32)
        for start in range(0, width, group):
            part = as_tensor(columns[:, start : start + group], self.device)
            result[:, start : start + group] = horner(step, part, weights).cpu().numpy()
        return result.reshape(n_rows, *values.shape[1:])

    @cached_property
    def _parts(self) -> Any:
        from skgraph_al._tensors import as_tensor

        rows = sp.csr_array(self.matrix)
        return [as_tensor(each, self.device) for each in (rows.indices, rows.indptr, rows.data)]


def _group_width(n_nodes: int) -> int:
    """Return how many columns go through all their hops together.

    They should stay in the processor's cache. Where not even one cache line per node does, each
    node is fetched from memory, and four lines then take little longer than one.
    """
    if n_nodes * _LINE > _LAST_CACHE:
        return 4 * _LINE
    return max(_NEAR_CACHE // (n_nodes * _LINE), 1) * _LINE


def pagerank_weights(n_hops: int, restart: float) -> np.ndarray:
    """Return the weight of each depth after `n_hops` steps of M ← (1 − a) S M + a I."""
    weights = (1 - restart) ** np.arange(n_hops + 1.0)
    weights[:-1] *= restart
    return weights


def horner(step: Callable[[Any], Any], start: Any, weights: Sequence[float]) -> Any:
    """Return Σ_t weights[t] step^t(start), for arrays, tensors or sparse matrices."""
    last, *earlier = map(float, reversed(weights))
    total = start if last == 1 and earlier else last * start
    for weight in earlier:
        total = step(total)
        if weight:
            total += weight * start
    return total
