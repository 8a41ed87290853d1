"""Pass a change at a few nodes on to their neighbours, without a pass over the whole graph."""

import numpy as np
import scipy.sparse as sp

# Below this many entries, a pass over all rows is quicker than cutting some out.
_FEW_ENTRIES = 2**17


def push(rows: sp.csr_array, nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return `rows[nodes].T @ values` for distinct `nodes`, by the quicker of two ways.

    Examples
    --------
    >>> push(sp.csr_array([[0, 2], [3, 0]]), np.array([1]), np.array([10]))
    array([30,  0])
    """
    if (
        rows.nnz > _FEW_ENTRIES
        and 3 * (rows.indptr[nodes + 1] - rows.indptr[nodes]).sum() < rows.nnz
    ):
        return rows[nodes].T @ values
    spread = np.zeros((rows.shape[0], *values.shape[1:]), dtype=values.dtype)
    spread[nodes] = values
    return rows.T @ spread
