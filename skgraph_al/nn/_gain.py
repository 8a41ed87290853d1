"""Make up for what averaging over many neighbours takes from the size of the features."""

from typing import Any

import numpy as np
import scipy.sparse as sp

# Of a unit row of features, two hops in a citation graph leave at least this much.
_USUAL_HOPS = 2
_USUAL_LENGTH = 0.3
_LARGEST_GAIN = 100.0
_N_DIRECTIONS = 16


def feature_gain(operator: sp.csr_array, n_hops: int, features: Any) -> float:
    """Return the factor, 1 or more, by which the first hops shrink the features more than usual.

    A hundred neighbours leave a tenth of the length, and usually nothing but a weak signal. Weights
    that are large enough to read it would be out of reach of the usual step and weight decay.
    """
    directions = np.random.default_rng(0).standard_normal((features.shape[1], _N_DIRECTIONS))
    before = after = features @ directions.astype(np.float32)
    for _ in range(min(n_hops, _USUAL_HOPS)):
        after = operator @ after
    # A node that gets no message loses nothing by averaging.
    gathers = np.diff(operator.indptr) > 0
    usual, left = (
        np.linalg.norm(rows, axis=1) @ gathers for rows in (_USUAL_LENGTH * before, after)
    )
    return float(np.clip(usual / left, 1, _LARGEST_GAIN)) if left else 1.0
