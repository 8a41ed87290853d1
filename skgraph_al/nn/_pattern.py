"""Where a sparse matrix has values, and the kernels that need nothing else."""

import warnings
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al._memory import row_blocks
from skgraph_al._tensors import as_tensor, csr_product

# Each column of tall features reads gradients from all over the graph. Taken a band of rows at a
# time, they stay in the processor's cache, as long as each band's sums have enough values to pay.
_BAND_ROWS = 2048
_VALUES_PER_SUM = 32


class SparsePattern:
    """Where a CSR matrix has values, by row and, once a gradient needs it, by column.

    Attributes
    ----------
    outputs : slice
        For an operator, the inputs that are the same nodes as its rows.
    """

    def __init__(self, matrix: sp.csr_array, device: torch.device, first_output: int = 0) -> None:
        self.matrix, self.device, self.shape = matrix, device, matrix.shape
        self.outputs = slice(first_output, first_output + matrix.shape[0])
        self.by_row = self._tensors(matrix.indices, matrix.indptr)
        n_bands = -(-self.shape[0] // _BAND_ROWS)
        is_tall = matrix.nnz >= _VALUES_PER_SUM * n_bands * self.shape[1]
        self._n_bands = n_bands if is_tall else 1
        self._per_head: dict[int, SparsePattern] = {}
        self._reordered: tuple[torch.Tensor, torch.Tensor] | None = None

    @cached_property
    def rows(self) -> torch.Tensor:
        """The row of each value."""
        rows = np.repeat(np.arange(self.shape[0]), np.diff(self.matrix.indptr))
        return as_tensor(rows, self.device)

    @cached_property
    def columns(self) -> torch.Tensor:
        """The column of each value."""
        return self.by_row[0].long()

    @cached_property
    def by_column(self) -> list[torch.Tensor]:
        """The indices and offsets of each band's transpose, stacked, and each value's slot."""
        matrix, (n_rows, n_columns) = self.matrix, self.shape
        indices = matrix.indices
        if self._n_bands > 1:
            bands = np.arange(n_rows, dtype=indices.dtype) // _BAND_ROWS
            indices = indices + np.repeat(bands * n_columns, np.diff(matrix.indptr))
        # torch gathers faster by int64, until the slots no longer fit in the cache.
        slots = np.arange(matrix.nnz, dtype=np.int64 if self._n_bands == 1 else indices.dtype)
        columns = sp.csr_array(
            (slots, indices, matrix.indptr), (n_rows, self._n_bands * n_columns)
        ).tocsc()
        return self._tensors(columns.indices, columns.indptr, columns.data)

    def per_head(self, n_heads: int) -> "SparsePattern":
        """Return a copy for each head, stacked. Head h reads row j at j * n_heads + h."""
        if n_heads == 1:
            return self
        if n_heads not in self._per_head:
            matrix, shape = self.matrix, (self.shape[0] * n_heads, self.shape[1] * n_heads)
            dtype = np.int32 if max(matrix.nnz * n_heads, *shape) < 2**31 else np.int64
            heads = np.arange(n_heads, dtype=dtype)[:, None]
            columns = (matrix.indices.astype(dtype) * n_heads + heads).ravel()
            offsets = np.insert(matrix.indptr[1:].astype(dtype) + matrix.nnz * heads, 0, 0)
            stack = sp.csr_array((np.ones(len(columns), dtype=bool), columns, offsets), shape)
            self._per_head[n_heads] = SparsePattern(stack, self.device)
        return self._per_head[n_heads]

    def product(self, values: torch.Tensor, dense: torch.Tensor) -> torch.Tensor:
        """Return the matrix of these `values` times `dense`, outside autograd."""
        indices, offsets = self.by_row
        return csr_product(indices, offsets, _untracked(values), dense)

    def transposed_product(self, values: torch.Tensor, dense: torch.Tensor) -> torch.Tensor:
        """Return the transpose of the matrix of these `values` times `dense`, outside autograd."""
        indices, offsets, slots = self.by_column
        if values.requires_grad:
            # Their autograd graph leads back here, so keeping them would make a cycle.
            reordered = values.detach().index_select(0, slots)
        else:
            # An operator's values are the same in every epoch.
            if self._reordered is None or self._reordered[0] is not values:
                self._reordered = values, values.index_select(0, slots)
            reordered = self._reordered[1]
        product = csr_product(indices, offsets, reordered, dense)
        return product.unflatten(0, (self._n_bands, -1)).sum(0) if self._n_bands > 1 else product

    def sampled_product(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        """Return left @ right.T at the pattern's places, without gathering a row for each."""
        zeros = self._zeros.to(left.dtype)
        return torch.sparse.sampled_addmm(zeros, _untracked(left), _untracked(right).T).values()

    def reduce_rows(self, reduction: str, values: torch.Tensor) -> torch.Tensor:
        """Return the "sum" or "max" of each row's values."""
        return torch.segment_reduce(values, reduction, offsets=self.by_row[1], unsafe=True)

    def over_rows(self, reduction: str, values: torch.Tensor) -> torch.Tensor:
        """Return, at each value's place, the "sum" or "max" of its row."""
        return self.reduce_rows(reduction, values).index_select(0, self.rows)

    def sum_columns(self, values: torch.Tensor) -> torch.Tensor:
        """Return the sum of each column's values."""
        return values.new_zeros(self.shape[1]).scatter_add_(0, self.columns, values)

    def to_scipy(self, values: torch.Tensor) -> sp.csr_array:
        """Return a new SciPy matrix that holds `values`."""
        parts = values.detach().cpu().numpy(), self.matrix.indices, self.matrix.indptr
        return sp.csr_array(parts, self.shape, copy=True)

    @cached_property
    def _zeros(self) -> torch.Tensor:
        indices, offsets = self.by_row
        values = torch.zeros(len(indices), dtype=torch.float32, device=self.device)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR is in beta"
            return torch.sparse_csr_tensor(
                offsets, indices, values, self.shape, check_invariants=False
            )

    def _tensors(self, *arrays: np.ndarray) -> list[torch.Tensor]:
        return [as_tensor(array, self.device) for array in arrays]


def even_blocks(offsets: np.ndarray, width: int = 1) -> list[slice]:
    """Return slices of CSR rows with about equal numbers of values, each `width` numbers wide.

    Examples
    --------
    >>> even_blocks(np.array([0, 5, 6, 7, 8]), width=2**19)  # a row is never cut
    [slice(0, 1, None), slice(1, 4, None)]
    """
    starts = np.searchsorted(offsets, [part.start for part in row_blocks(offsets[-1], width)])
    return [slice(*pair) for pair in pairwise(np.union1d(starts, len(offsets) - 1).tolist())]


def _untracked(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach() if tensor.requires_grad else tensor
