"""A sparse matrix that multiplies tensors, with gradients."""

import copy
import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al._tensors import as_tensor, csr_product


class SparsePattern:
    """Where a CSR matrix has values, by row and, once a gradient needs it, by column."""

    def __init__(self, matrix: sp.csr_array, device: torch.device) -> None:
        self._matrix, self._device = matrix, device
        self.shape = matrix.shape
        self.by_row = self._tensors(matrix.indices, matrix.indptr)
        self._per_head: dict[int, SparsePattern] = {}
        self._reordered: tuple[torch.Tensor, torch.Tensor] | None = None

    @cached_property
    def rows(self) -> torch.Tensor:
        """The row of each value."""
        matrix = self._matrix
        rows = np.arange(self.shape[0], dtype=matrix.indices.dtype)
        return as_tensor(np.repeat(rows, np.diff(matrix.indptr)), self._device)

    @cached_property
    def by_column(self) -> list[torch.Tensor]:
        """The transpose's indices and offsets, and the slot of each of its values."""
        matrix = self._matrix
        slots = np.arange(matrix.nnz, dtype=matrix.indptr.dtype)
        columns = sp.csr_array((slots, matrix.indices, matrix.indptr), self.shape).tocsc()
        return self._tensors(columns.indices, columns.indptr, columns.data)

    @cached_property
    def zeros(self) -> torch.Tensor:
        """The pattern as torch's own CSR tensor, with zeros for values."""
        indices, offsets = self.by_row
        values = torch.zeros(len(indices), dtype=torch.float32, device=self._device)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR is in beta"
            return torch.sparse_csr_tensor(
                offsets, indices, values, self.shape, check_invariants=False
            )

    def per_head(self, n_heads: int) -> "SparsePattern":
        """Return a copy for each head, stacked. Head h reads row j at j * n_heads + h."""
        if n_heads not in self._per_head:
            matrix, heads = self._matrix, np.arange(n_heads)[:, None]
            columns = (matrix.indices.astype(np.int64) * n_heads + heads).ravel()
            offsets = np.append(0, matrix.indptr[1:] + matrix.nnz * heads)
            shape = self.shape[0] * n_heads, self.shape[1] * n_heads
            stack = sp.csr_array((np.ones(len(columns), dtype=bool), columns, offsets), shape)
            self._per_head[n_heads] = SparsePattern(stack, self._device)
        return self._per_head[n_heads]

    def in_column_order(self, values: torch.Tensor) -> torch.Tensor:
        """Return `values` as the transpose holds them. An operator's are the same every epoch."""
        if values.requires_grad:
            # Their autograd graph leads back here, in a cycle that the collector cannot see.
            return values.index_select(0, self.by_column[2])
        if self._reordered is None or self._reordered[0] is not values:
            self._reordered = values, values.index_select(0, self.by_column[2])
        return self._reordered[1]

    def to_scipy(self, values: torch.Tensor) -> sp.csr_array:
        """Return a new SciPy matrix that holds `values`."""
        parts = values.detach().cpu().numpy(), self._matrix.indices, self._matrix.indptr
        return sp.csr_array(parts, self.shape, copy=True)

    def _tensors(self, *arrays: np.ndarray) -> list[torch.Tensor]:
        return [as_tensor(array, self._device) for array in arrays]


class SparseMatrix:
    """Values on a `SparsePattern`. `matrix @ tensor` passes gradients to both.

    Values of shape (n_heads, n_values) are one matrix per head, each of which multiplies its own
    equal share of the tensor's columns.
    """

    def __init__(self, pattern: SparsePattern, values: torch.Tensor) -> None:
        self.pattern, self.values = pattern, values

    @classmethod
    def from_scipy(cls, matrix: sp.csr_array, device: torch.device) -> "SparseMatrix":
        """Wrap a float32 CSR array, sharing its memory on the CPU."""
        return cls(SparsePattern(matrix, device), as_tensor(matrix.data, device))

    def with_values(self, values: torch.Tensor) -> Self:
        """Return a matrix of the same kind and pattern that holds `values`."""
        twin = copy.copy(self)
        twin.values = values
        return twin

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        if self.values.ndim == 1:
            return _Product.apply(dense, self.values, self.pattern)
        n_heads = len(self.values)
        stack = self.pattern.per_head(n_heads)
        product = _Product.apply(dense.reshape(stack.shape[1], -1), self.values.reshape(-1), stack)
        return product.unflatten(0, (n_heads, -1)).transpose(0, 1).flatten(1)


def chained_product(left: SparseMatrix, right: SparseMatrix, dense: torch.Tensor) -> torch.Tensor:
    """Return left @ (right @ dense) as one step for autograd. Only `dense` gets a gradient."""
    return _ChainedProduct.apply(dense, left, right)


def edge_products(pattern: SparsePattern, states: torch.Tensor) -> torch.Tensor:
    """Return states[i] · states[j] for each place (i, j) of `pattern`."""
    return _EdgeProducts.apply(states, pattern)


def as_operand(matrix: Any, device: torch.device) -> Any:
    """Return a float32 CSR array as a `SparseMatrix`, and a dense one as a tensor."""
    if sp.issparse(matrix):
        return SparseMatrix.from_scipy(matrix, device)
    return as_tensor(matrix, device)


def _multiply_transposed(
    pattern: SparsePattern, values: torch.Tensor, dense: torch.Tensor
) -> torch.Tensor:
    indices, offsets, _ = pattern.by_column
    return csr_product(indices, offsets, pattern.in_column_order(values), dense)


def _sample_product(
    pattern: SparsePattern, left: torch.Tensor, right: torch.Tensor
) -> torch.Tensor:
    """Return left @ right.T at the pattern's places, without gathering a row for each of them."""
    zeros = pattern.zeros.to(left.dtype)
    return torch.sparse.sampled_addmm(zeros, left.detach(), right.detach().T).values()


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, dense: torch.Tensor, values: torch.Tensor, pattern: SparsePattern
    ) -> torch.Tensor:
        ctx.operands = dense, values, pattern
        indices, offsets = pattern.by_row
        return csr_product(
            indices, offsets, values.detach() if values.requires_grad else values, dense
        )

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (dense, values, pattern), needs = ctx.operands, ctx.needs_input_grad
        return (
            _multiply_transposed(pattern, values, gradients[0]) if needs[0] else None,
            _sample_product(pattern, gradients[0], dense) if needs[1] else None,
            None,
        )


class _ChainedProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: torch.Tensor, *matrices: SparseMatrix) -> torch.Tensor:
        ctx.matrices = matrices
        for matrix in reversed(matrices):
            indices, offsets = matrix.pattern.by_row
            dense = csr_product(indices, offsets, matrix.values, dense)
        return dense

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        (gradient,) = gradients
        for matrix in ctx.matrices:
            gradient = _multiply_transposed(matrix.pattern, matrix.values, gradient)
        return gradient, None, None


class _EdgeProducts(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: torch.Tensor, pattern: SparsePattern) -> torch.Tensor:
        ctx.operands = states, pattern
        return _sample_product(pattern, states[: pattern.shape[0]], states)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        states, pattern = ctx.operands
        indices, offsets = pattern.by_row
        values, n_rows = gradients[0].contiguous(), pattern.shape[0]
        result = _multiply_transposed(pattern, values, states[:n_rows])
        result[:n_rows] += csr_product(indices, offsets, values, states)
        return result, None
