"""Gate the messages of this library's networks, by handing them other operators."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch

from skgraph_al.explain._passes import Edges, Gate, Messages, Pass
from skgraph_al.graph import Graph
from skgraph_al.nn import Dropout, GraphNetwork, NeighborSampler, ReceptiveField, SparseMatrix

_CPU = torch.device("cpu")
# A pattern's edges without self-loops, their places in it, and the number into each target.
_Slots = tuple[Edges, np.ndarray, np.ndarray]


def exact_pass(
    network: GraphNetwork, graph: Graph, features: Any, nodes: np.ndarray | None
) -> Pass:
    """Return the pass for the distinct `nodes`, or for all for None."""
    return NetworkPass(network, network.field(nodes, graph, features, _CPU))


def sampled_passes(
    network: GraphNetwork,
    graph: Graph,
    features: Any,
    batches: Iterable[np.ndarray],
    n_neighbors: Sequence[int],
    rng: np.random.Generator,
) -> Iterator[Pass]:
    """Yield a pass for each batch of distinct nodes. `n_neighbors` starts at the last layer."""
    samplers = {k: NeighborSampler(network.operator(graph), k, rng) for k in set(n_neighbors)}
    hops = [samplers[k] for k in n_neighbors]
    for nodes in batches:
        yield NetworkPass(network, ReceptiveField.of(nodes, hops, features, _CPU))


class NetworkPass(Pass):
    """The pass of `network` on a receptive field.

    A message is the vector that a node sends. The target's weighted sum comes after the gate, so
    degree normalisation and attention are not renormalised when a message is dropped.
    """

    def __init__(self, network: GraphNetwork, field: ReceptiveField) -> None:
        self._network, self._field, self.positions = network, field, field.nodes
        self.layers = []
        # On the whole graph all layers have one pattern, and so share its edges.
        read_edges = cache(_read_edges)
        with torch.no_grad():
            self.logits = self._forward(
                [_Watched(each, read_edges, self.layers) for each in self._field.operators]
            )

    def _run(self, gates: Sequence[Gate | None]) -> torch.Tensor:
        pairs = zip(self._field.operators, gates, strict=True)
        return self._forward([each if gate is None else _Gated(each, gate) for each, gate in pairs])

    def _forward(self, operators: list[SparseMatrix]) -> torch.Tensor:
        return self._network(replace(self._field, operators=operators), Dropout())


class _Watched(SparseMatrix):
    """An operator that notes the messages that it carries."""

    def __init__(
        self, operator: SparseMatrix, read_edges: Callable[[Any], _Slots], layers: list[Messages]
    ) -> None:
        super().__init__(operator.pattern, operator.values)
        self._read_edges, self._layers = read_edges, layers

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        edges, slots, in_degrees = self._read_edges(self.pattern)
        self._layers.append(
            Messages(
                edges=edges,
                slots=torch.from_numpy(slots),
                n_slots=self.values.shape[-1],
                states=dense,
                contents=dense,
                content_rows=edges.sources,
                weights=np.atleast_2d(self.values.numpy()).take(slots, axis=1).T,
                in_degrees=in_degrees,
            )
        )
        return super().__matmul__(dense)


def _read_edges(pattern: Any) -> _Slots:
    sources = pattern.by_row[0].numpy()
    every = Edges(sources, pattern.rows.numpy().astype(sources.dtype))
    slots = np.flatnonzero(every.sources != every.targets)
    edges = every.take(slots)
    return edges, slots, np.bincount(edges.targets, minlength=pattern.shape[0])


class _Gated(SparseMatrix):
    """An operator that carries the baseline wherever a gate is closed."""

    def __init__(self, operator: SparseMatrix, gate: Gate) -> None:
        super().__init__(operator.pattern, operator.values)
        self._gate = gate

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        # Each target needs only its total dropped weight, so no message is stored per edge.
        kept = self.values * self._gate.z
        dropped = torch.atleast_2d(self.values - kept)
        totals = dropped.new_zeros(len(dropped), self.pattern.shape[0])
        totals = totals.index_add(1, self.pattern.rows, dropped)
        stand_ins = totals.T[:, :, None] * self._gate.baseline.view(len(dropped), -1)
        return SparseMatrix(self.pattern, kept) @ dense + stand_ins.flatten(1)
