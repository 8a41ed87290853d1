"""Put raw features on the scale that graph models train well on."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al._parameters import check_choice
from skgraph_al.graph._blocks import as_float, float_blocks, stack_blocks

SCALINGS = ("auto", "l1", "l2", None)


class FeatureScaler:
    """Scale features, sparse or dense, by statistics of the `features` given here.

    With "auto", the values decide and the container does not. A column that is mostly non-zero is
    a measurement and is standardised. Any other is a term: its zeros are kept, and the roots of
    its values are weighted by its rarity. No column's unit matters, and rows come out about
    one long.

    Examples
    --------
    >>> heights = np.array([[150.0], [190.0]], dtype=np.float32)
    >>> FeatureScaler("auto", heights).transform(heights)
    array([[-1.],
           [ 1.]], dtype=float32)
    """

    def __init__(self, method: str | None, features: Any) -> None:
        check_choice("scale_features", method, SCALINGS)
        self.method = method
        if method == "auto":
            self._fit_columns(features)

    def transform(self, features: Any) -> Any:
        """Return the scaled features as a new float32 matrix."""
        return stack_blocks(map(self._transform_block, float_blocks(features)), like=features)

    def _transform_block(self, block: Any) -> Any:
        if self.method == "auto":
            return self._transform_columns(block).astype(np.float32, copy=False)
        if self.method is None:
            return block.astype(np.float32)
        sizes = _row_sums(abs(block)) if self.method == "l1" else _row_lengths(block)
        return _scale_rows(block, _inverse(sizes)).astype(np.float32, copy=False)

    def _fit_columns(self, features: Any) -> None:
        n_rows, n_columns = features.shape
        if sp.issparse(features):
            counts = np.bincount(features.indices, minlength=n_columns)
        else:
            counts = np.sum([np.count_nonzero(each, 0) for each in float_blocks(features)], axis=0)
        self._measured = np.flatnonzero(counts > n_rows / 2)
        self._terms = np.flatnonzero(counts <= n_rows / 2)

        # Measured from a value of its own, a constant column has no spread at all, not the
        # rounding of its mean, and a column far from zero loses no digits.
        origin = self._split(as_float(features[:1]))[0].astype(np.float64)
        shifts, squares = np.zeros((2, len(self._measured)))
        roots = np.zeros(len(self._terms))
        for measurements, terms in map(self._split, float_blocks(features)):
            offsets = measurements - origin
            shifts += offsets.sum(axis=0) / n_rows
            squares += np.einsum("ij,ij->j", offsets, offsets) / n_rows
            roots += abs(terms).sqrt().sum(axis=0)
        self._means = origin[0] + shifts
        self._measurement_scales = _inverse(np.sqrt(np.maximum(squares - shifts**2, 0)))

        counts = counts[self._terms]
        rarities = np.sqrt(np.log((1 + n_rows) / (1 + counts)) + 1)
        # On average a term that is present then weighs as much as one measurement.
        rarities *= _inverse(np.sqrt(counts @ rarities**2 / max(counts.sum(), 1)))
        self._term_scales = rarities * counts * _inverse(roots)
        self._typical_length = float(np.sqrt(max(len(self._measured) + counts.sum() / n_rows, 1)))

    def _transform_columns(self, block: Any) -> Any:
        measurements, terms = self._split(block)
        damped = np.copysign(np.sqrt(np.abs(terms.data)), terms.data)
        terms = _with_values(terms, damped * self._term_scales.astype(block.dtype)[terms.indices])
        lengths = np.sqrt(_row_lengths(terms) ** 2 + len(self._measured))
        terms = _scale_rows(terms, _inverse(lengths))
        if len(self._measured) == 0:
            return terms
        measurements = measurements - self._means
        measurements *= self._measurement_scales / self._typical_length
        if len(self._measured) >= len(self._terms):
            return np.hstack([measurements, terms.toarray()], dtype=np.float32)
        return sp.hstack([sp.csr_array(measurements), terms], format="csr")

    def _split(self, block: Any) -> tuple[np.ndarray, sp.csr_array]:
        """Return the measurements as an array, and the terms as a sparse matrix."""
        if len(self._measured) == 0:
            return np.empty((block.shape[0], 0), np.float32), sp.csr_array(block)
        measurements = block[:, self._measured] if len(self._terms) else block
        if sp.issparse(measurements):
            measurements = measurements.toarray()
        return measurements, sp.csr_array(block[:, self._terms])


def _inverse(values: np.ndarray) -> np.ndarray:
    """Return 1 / values, and 0 for the empty rows and columns where that is undefined."""
    return np.divide(1.0, values, out=np.zeros(np.shape(values)), where=values > 0)


def _with_values(matrix: sp.csr_array, values: np.ndarray) -> sp.csr_array:
    return sp.csr_array((values, matrix.indices.copy(), matrix.indptr.copy()), shape=matrix.shape)


def _row_sums(matrix: Any) -> np.ndarray:
    return matrix @ np.ones(matrix.shape[1], dtype=np.float32)


def _row_lengths(matrix: Any) -> np.ndarray:
    return np.sqrt(_row_sums(matrix.power(2) if sp.issparse(matrix) else matrix**2))


def _scale_rows(matrix: Any, scales: np.ndarray) -> Any:
    scales = scales.astype(matrix.dtype)
    if sp.issparse(matrix):
        return _with_values(matrix, matrix.data * np.repeat(scales, np.diff(matrix.indptr)))
    return matrix * scales[:, None]
