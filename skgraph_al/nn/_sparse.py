"""A constant sparse matrix that multiplies tensors, with gradients."""

import copy
import warnings
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch


class SparseMatrix:
    """A CSR matrix on SciPy's kernels, which on a CPU are several times faster than torch's."""

    def __init__(self, matrix: sp.csr_array) -> None:
        self.shape = matrix.shape
        self.values: Any = matrix.data
        # Two headers over the same index arrays. Building one costs more than a small product.
        self._headers: Any = copy.copy(matrix), matrix.T

    @staticmethod
    def on_device(matrix: sp.csr_array, device: torch.device) -> "SparseMatrix":
        """Return the implementation that suits `device`."""
        return SparseMatrix(matrix) if device.type == "cpu" else TorchSparseMatrix(matrix, device)

    def scaled(self, factors: Any) -> "SparseMatrix":
        """Return this matrix with each stored value multiplied by its factor."""
        result = object.__new__(type(self))
        result.__dict__ = {**self.__dict__, "values": self.values * factors}
        return result

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        return _Product.apply(dense, self)

    def multiply(self, dense: torch.Tensor, transposed: bool) -> torch.Tensor:
        """Return the product of this matrix, or of its transpose, outside autograd."""
        header = self._headers[transposed]
        header.data = self.values
        return torch.from_numpy(header @ dense.detach().numpy())


class TorchSparseMatrix(SparseMatrix):
    """The same on torch's kernels, for accelerators."""

    def __init__(self, matrix: sp.csr_array, device: torch.device) -> None:
        self.shape = matrix.shape
        self.values = torch.tensor(matrix.data, device=device)
        slots = sp.csr_array((np.arange(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
        self._headers = []
        for layout in (slots.sorted_indices(), slots.T.tocsr()):
            arrays = layout.indptr, layout.indices, layout.data
            self._headers.append([torch.tensor(a, dtype=torch.long, device=device) for a in arrays])

    def multiply(self, dense: torch.Tensor, transposed: bool) -> torch.Tensor:
        """Return the product of this matrix, or of its transpose, outside autograd."""
        indptr, indices, slots = self._headers[transposed]
        shape = self.shape[::-1] if transposed else self.shape
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
            matrix = torch.sparse_csr_tensor(
                indptr, indices, self.values[slots], shape, check_invariants=False
            )
        return matrix @ dense


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: torch.Tensor, matrix: SparseMatrix) -> torch.Tensor:
        ctx.matrix = matrix
        return matrix.multiply(dense, transposed=False)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        return ctx.matrix.multiply(gradients[0], transposed=True), None
