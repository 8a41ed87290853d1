"""A constant sparse matrix that multiplies tensors, with gradients."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import embedding_bag


class SparsePattern:
    """Where a CSR matrix has values, by row and, once a gradient needs it, by column."""

    def __init__(self, matrix: sp.csr_array, device: torch.device) -> None:
        self._matrix, self._device = matrix, device
        self.shape = matrix.shape
        self.by_row = self._tensors(matrix.indices, matrix.indptr)

    @cached_property
    def by_column(self) -> list[torch.Tensor]:
        """The transpose's indices and offsets, and the slot of each of its values."""
        matrix = self._matrix
        slots = np.arange(matrix.nnz, dtype=matrix.indptr.dtype)
        columns = sp.csr_array((slots, matrix.indices, matrix.indptr), self.shape).tocsc()
        return self._tensors(columns.indices, columns.indptr, columns.data)

    def _tensors(self, *arrays: np.ndarray) -> list[torch.Tensor]:
        return [as_tensor(array, self._device) for array in arrays]


class SparseMatrix:
    """Values on a `SparsePattern`. `matrix @ tensor` passes gradients to the tensor."""

    def __init__(self, pattern: SparsePattern, values: torch.Tensor) -> None:
        self.pattern, self.values = pattern, values

    @classmethod
    def from_scipy(cls, matrix: sp.csr_array, device: torch.device) -> "SparseMatrix":
        """Wrap a float32 CSR array, sharing its memory on the CPU."""
        return cls(SparsePattern(matrix, device), as_tensor(matrix.data, device))

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        return _Product.apply(dense, self)


def as_tensor(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Return `array` on `device`. torch cannot share a read-only array, such as joblib's maps."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device)


def _multiply(
    indices: torch.Tensor, offsets: torch.Tensor, values: torch.Tensor, dense: torch.Tensor
) -> torch.Tensor:
    # A weighted sum of rows is a CSR product, and this kernel is the fastest one that torch or
    # SciPy has for it on a CPU, but only for contiguous input that needs no gradient.
    rows = dense.detach().contiguous()
    return embedding_bag(
        indices, rows, offsets, mode="sum", per_sample_weights=values, include_last_offset=True
    )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: torch.Tensor, matrix: SparseMatrix) -> torch.Tensor:
        ctx.matrix = matrix
        indices, offsets = matrix.pattern.by_row
        return _multiply(indices, offsets, matrix.values, dense)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        indices, offsets, slots = ctx.matrix.pattern.by_column
        values = ctx.matrix.values.index_select(0, slots)
        return _multiply(indices, offsets, values, gradients[0]), None
