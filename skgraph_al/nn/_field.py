"""The part of a graph that decides a network's output at some nodes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al.nn._pattern import even_blocks
from skgraph_al.nn._sparse import BlockedMatrix, SparseMatrix, as_operand

# Returns an operator's rows for some nodes, or a random stand-in for them.
Hop = Callable[[np.ndarray], sp.csr_array]

_SMALL_FIELD = 200_000
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class ReceptiveField:
    """The inputs that decide a network's output at some nodes, and nothing else.

    With operators that are sliced from the whole graph's, outputs and gradients are exact.

    Attributes
    ----------
    features : SparseMatrix or Tensor
        One row per input of the first operator.
    operators : list of SparseMatrix
        One per hop, of shape (outputs, inputs). An operator's outputs are its first inputs. Every
        message of a network passes through `operator @ states`, for attention after
        `operator.with_values`, so a subclass put in their place can watch or gate each edge.
    nodes : ndarray
        The position in the graph of each row of `features`.
    """

    features: SparseMatrix | torch.Tensor
    operators: list[SparseMatrix]
    nodes: np.ndarray

    @staticmethod
    def whole(
        operator: sp.csr_array, n_hops: int, features: Any, device: torch.device
    ) -> "ReceptiveField":
        """Return the field of all nodes."""
        hops: list[SparseMatrix] = [BlockedMatrix.from_scipy(operator, device)] if n_hops else []
        nodes = np.arange(operator.shape[0])
        return ReceptiveField(as_operand(features, device), hops * n_hops, nodes)

    @staticmethod
    def of(
        nodes: np.ndarray, hops: Sequence[Hop], features: Any, device: torch.device
    ) -> "ReceptiveField":
        """Return the field of the distinct `nodes`, going back one step with each of `hops`."""
        operators: list[SparseMatrix] = []
        for hop in hops:
            operator, nodes = _narrowed(hop(nodes), nodes)
            operators.insert(0, SparseMatrix.from_scipy(operator, device))
        return ReceptiveField(as_operand(features[nodes], device), operators, nodes)

    @property
    def is_small(self) -> bool:
        """Whether a pass is over before a second thread would have woken."""
        parts = self.features, *self.operators
        sizes = ((x.values if isinstance(x, SparseMatrix) else x).numel() for x in parts)
        return sum(sizes) < _SMALL_FIELD


class PropagatedFeatures:
    """The rows of operator^n_hops @ features for some `nodes`, indexed by graph position."""

    def __init__(
        self, operator: sp.csr_array, n_hops: int, features: np.ndarray, nodes: np.ndarray
    ) -> None:
        needed = [nodes]
        for _ in range(n_hops - 1):
            needed.append(senders(operator, needed[-1]))
        self._table, self._row_of = features, np.arange(len(features), dtype=operator.indptr.dtype)
        for outputs in reversed(needed):
            self._propagate(operator, outputs)

    def __getitem__(self, nodes: np.ndarray) -> np.ndarray:
        return self._table.take(self._row_of[nodes], axis=0)

    def _propagate(self, operator: sp.csr_array, outputs: np.ndarray) -> None:
        states, width = as_operand(self._table, _CPU), self._table.shape[1]
        table = np.empty((len(outputs), width), dtype=np.float32)
        for part, rows in _in_blocks(operator, outputs, row_cost=width):
            parts = rows.data, self._row_of[rows.indices], rows.indptr
            block = sp.csr_array(parts, (rows.shape[0], len(states)))
            table[part] = (SparseMatrix.from_scipy(block, _CPU) @ states).numpy()
        self._table, self._row_of[outputs] = table, np.arange(len(outputs))


def senders(operator: sp.csr_array, nodes: np.ndarray) -> np.ndarray:
    """Return `nodes` and all that send them a message, sorted."""
    is_sender = np.zeros(operator.shape[1], dtype=bool)
    is_sender[nodes] = True
    for _, rows in _in_blocks(operator, nodes):
        is_sender[rows.indices] = True
    return np.flatnonzero(is_sender)


def row_lengths(operator: sp.csr_array, nodes: np.ndarray) -> np.ndarray:
    """Return the number of messages to each of `nodes`."""
    return operator.indptr[nodes + 1] - operator.indptr[nodes]


def _in_blocks(
    operator: sp.csr_array, nodes: np.ndarray, row_cost: int = 1
) -> Iterator[tuple[slice, sp.csr_array]]:
    for part in even_blocks(np.append(0, np.cumsum(row_lengths(operator, nodes) + row_cost))):
        yield part, operator[nodes[part]]


def _narrowed(rows: sp.csr_array, outputs: np.ndarray) -> tuple[sp.csr_array, np.ndarray]:
    """Return the `rows` of `outputs` over the columns that they use, and those columns' nodes."""
    is_neighbor = np.zeros(rows.shape[1], dtype=bool)
    is_neighbor[rows.indices] = True
    is_neighbor[outputs] = False
    inputs = np.concatenate([outputs, np.flatnonzero(is_neighbor)])
    column_of = np.empty(rows.shape[1], dtype=rows.indices.dtype)
    column_of[inputs] = np.arange(len(inputs))
    shape = len(outputs), len(inputs)
    return sp.csr_array((rows.data, column_of[rows.indices], rows.indptr), shape=shape), inputs
