"""The leading directions of features, and what they say about the edges."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from skgraph_al.graph import Propagator

# Up to this many columns, the exact axes are found faster than random projections find them.
_EXACT_COLUMNS = 768
# A covariance of 256 columns from this many rows is within about an eighth of the whole graph's
# in every direction, and far closer in the leading ones.
_MOST_ROWS = 2**16
_FEWEST_FOR_A_SPECTRUM = 16


def sample_rows(n_rows: int) -> np.ndarray | slice:
    """Return the rows that statistics are taken from: all, or on a large graph a fixed sample."""
    if n_rows <= _MOST_ROWS:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(n_rows, _MOST_ROWS, replace=False))


def principal_axes(matrix: Any, n_axes: int) -> np.ndarray:
    """Return the leading right singular vectors, as columns."""
    if matrix.shape[1] > _EXACT_COLUMNS:
        # The seed is fixed so that the views depend on the data alone, and can be shared.
        return randomized_svd(matrix, n_axes, n_iter=3, random_state=0)[2].T
    gram = matrix.T @ matrix
    axes = np.linalg.eigh(gram.toarray() if sp.issparse(gram) else gram)[1]
    return axes[:, ::-1][:, :n_axes].copy()


def leading_basis(states: np.ndarray, width: int, cap: float) -> np.ndarray:
    """Return the leading axes of the rows' directions, the stronger ones stressed up to `cap`."""
    directions = normalize(states)
    directions -= directions.mean(axis=0)
    energies, axes = np.linalg.eigh(directions.T @ directions)
    energies, axes = np.maximum(energies[::-1][:width], 0), axes[:, ::-1][:, :width]
    typical = max(np.median(energies), 1e-6 * energies[0], 1e-12)
    return axes * np.minimum(energies / typical, cap) ** 0.25


def is_like_noise(signals: np.ndarray) -> bool:
    """Tell whether the components' variances spread as Marchenko and Pastur's law says noise does.

    More spread is structure. Less is features that were decorrelated, which may hold anything.
    """
    variances, spread = signals.var(axis=0), 1 + np.sqrt(signals.shape[1] / len(signals))
    lead = variances.max() / max(np.median(variances), 1e-30)
    return bool(len(variances) >= _FEWEST_FOR_A_SPECTRUM and spread < lead < 1.3 * spread**2)


def neighbors_are_alike(incoming: sp.csr_array, signals: np.ndarray) -> bool:
    """Tell whether a leading column, or all together, correlate with their neighbours' mean.

    The bar is low, because ignoring edges that matter costs far more than heeding idle ones.
    """
    linked = np.flatnonzero(np.diff(incoming.indptr))
    if len(linked) == 0:
        return False
    linked = linked[sample_rows(len(linked))]
    means = Propagator(normalize(incoming[linked], "l1")) @ signals
    own, around = (normalize(each - each.mean(axis=0), axis=0) for each in (signals[linked], means))
    correlations, noise = np.einsum("ij,ij->j", own, around), np.sqrt(2 / len(linked))
    together = correlations.sum() / np.sqrt(len(correlations))
    return bool(together > 2 * noise or correlations[:16].max() > 0.05 + 2 * noise)
