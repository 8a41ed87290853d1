"""Personalised PageRank on the graph with self-loops, without its matrix."""

import math

import numpy as np

from skgraph_al._memory import row_blocks
from skgraph_al._progress import progress
from skgraph_al.graph import Graph, Influence

# The share of walks that may still be under way when the steps end.
_UNFINISHED = 0.01
_MAX_HOPS = 200
# Columns that fill a cache line.
_NARROWEST = 16


def pagerank(graph: Graph, restart: float = 0.15) -> np.ndarray:
    """Return each node's total weight in all nodes' personalised PageRank. The mean is 1."""
    walks = Influence.pagerank(graph, _n_hops(restart), restart)
    return graph.derived(("pagerank", restart), lambda: walks.collect(np.ones(graph.n_nodes)))


def diffuse(graph: Graph, values: np.ndarray, restart: float) -> np.ndarray:
    """Return each node's mean of `values` under its personalised PageRank.

    This solves x = (1 − restart) P x + restart · values. An undirected graph's P has real
    eigenvalues, so Chebyshev's iteration is as exact in a third of the steps.
    """
    if graph.directed:
        return Influence.pagerank(graph, _n_hops(restart), restart).spread(values)
    result = np.empty(values.shape, dtype=np.float32)
    for columns in progress(_column_blocks(*values.shape), desc="Diffusing", unit="block"):
        result[:, columns] = _chebyshev(Influence(graph, 1), values[:, columns].copy(), restart)
    return result


def _column_blocks(n_rows: int, n_columns: int) -> list[slice]:
    groups = row_blocks(math.ceil(n_columns / _NARROWEST), n_rows * _NARROWEST)
    return [slice(_NARROWEST * each.start, _NARROWEST * each.stop) for each in groups]


def _chebyshev(one_hop: Influence, values: np.ndarray, restart: float) -> np.ndarray:
    stay = 1 - restart
    n_steps = min(math.ceil(math.acosh(1 / _UNFINISHED) / math.acosh(1 / stay)), _MAX_HOPS)
    before, now, weight = values, stay * one_hop.spread(values) + restart * values, 2.0
    for _ in range(n_steps - 1):
        weight = 1 / (1 - stay**2 * weight / 4)
        plain = stay * one_hop.spread(now) + restart * values
        before, now = now, before + weight * (plain - before)
    return now


def _n_hops(restart: float) -> int:
    return min(math.ceil(math.log(_UNFINISHED) / math.log1p(-restart)), _MAX_HOPS)
