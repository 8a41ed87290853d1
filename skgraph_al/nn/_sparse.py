"""A sparse matrix that multiplies tensors, with gradients."""

import copy
import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al._tensors import as_tensor
from skgraph_al.nn._pattern import SparsePattern, even_blocks


class SparseMatrix:
    """Values on a `SparsePattern`. `matrix @ tensor` passes gradients to both.

    Values of shape (n_heads, n_values) are one matrix per head, each of which multiplies its own
    equal share of the tensor's columns.
    """

    def __init__(self, pattern: SparsePattern, values: torch.Tensor) -> None:
        self.pattern, self.values = pattern, values

    @classmethod
    def from_scipy(cls, matrix: sp.csr_array, device: torch.device) -> Self:
        """Wrap a float32 CSR array, sharing its memory on the CPU."""
        return cls(SparsePattern(matrix, device), as_tensor(matrix.data, device))

    def with_values(self, values: torch.Tensor) -> Self:
        """Return a matrix of the same kind and pattern that holds `values`."""
        if type(self) is SparseMatrix:
            return type(self)(self.pattern, values)  # a copy takes as long as a small product
        twin = copy.copy(self)
        twin.values = values
        return twin

    def blocks(self, width: int) -> Iterator["SparseMatrix"]:
        """Yield the rows in parts, for work on `width` numbers per value. By default in one."""
        yield self

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        if self.values.ndim == 1:
            return _Product.apply(dense, self.values, self.pattern)
        n_heads = len(self.values)
        stack = self.pattern.per_head(n_heads)
        product = _Product.apply(dense.reshape(stack.shape[1], -1), self.values.reshape(-1), stack)
        return product.view(n_heads, self.pattern.shape[0], -1).transpose(0, 1).flatten(1)


class BlockedMatrix(SparseMatrix):
    """An operator on a whole graph, whose attention is worked out a block of rows at a time."""

    def blocks(self, width: int) -> Iterator[SparseMatrix]:
        """Yield the rows in parts of a bounded number of values."""
        matrix, device = self.pattern.matrix, self.pattern.device
        if len(parts := even_blocks(matrix.indptr, width)) == 1:
            yield self
            return
        for rows in parts:
            values = self.values[matrix.indptr[rows.start] : matrix.indptr[rows.stop]]
            yield SparseMatrix(SparsePattern(matrix[rows], device, rows.start), values)


def chained_product(left: SparseMatrix, right: SparseMatrix, dense: torch.Tensor) -> torch.Tensor:
    """Return left @ (right @ dense) as one step for autograd. Only `dense` gets a gradient."""
    return _ChainedProduct.apply(dense, left, right)


def as_operand(matrix: Any, device: torch.device) -> Any:
    """Return a float32 CSR array as a `SparseMatrix`, and a dense one as a tensor to be read only.

    Nothing is copied on the CPU, so memory-mapped features stay on disk.
    """
    if sp.issparse(matrix):
        return SparseMatrix.from_scipy(matrix, device)
    if matrix.flags.writeable:
        return as_tensor(matrix, device)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "is not writable"
        return torch.from_numpy(np.ascontiguousarray(matrix)).to(device)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, dense: torch.Tensor, values: torch.Tensor, pattern: SparsePattern
    ) -> torch.Tensor:
        ctx.operands = dense if values.requires_grad else None, values, pattern
        return pattern.product(values, dense)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[Any, ...]:
        (dense, values, pattern), needs = ctx.operands, ctx.needs_input_grad
        return (
            pattern.transposed_product(values, gradients[0]) if needs[0] else None,
            pattern.sampled_product(gradients[0], dense) if needs[1] else None,
            None,
        )


class _ChainedProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: torch.Tensor, *matrices: SparseMatrix) -> torch.Tensor:
        ctx.matrices = matrices
        for matrix in reversed(matrices):
            dense = matrix.pattern.product(matrix.values, dense)
        return dense

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        (gradient,) = gradients
        for matrix in ctx.matrices:
            gradient = matrix.pattern.transposed_product(matrix.values, gradient)
        return gradient, None, None
