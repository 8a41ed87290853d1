"""Gate the messages of this library's networks, by handing them other operators."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from skgraph_al.explain._passes import Edges, Gate, Messages, Pass
from skgraph_al.graph import Graph
from skgraph_al.nn import Dropout, GraphNetwork, SparseMatrix

_CPU = torch.device("cpu")


class NetworkPass(Pass):
    """The pass of `network` on the receptive field of the distinct `nodes`, or on all for None.

    A message is the vector that a node sends. The target's weighted sum comes after the gate, so
    degree normalisation and attention are not renormalised when a message is dropped.
    """

    def __init__(
        self, network: GraphNetwork, graph: Graph, features: Any, nodes: np.ndarray | None
    ) -> None:
        self._network, self._field = network, network.field(nodes, graph, features, _CPU)
        # With each node's position as its one feature, the field says which nodes it holds.
        numbered: Any = network.field(nodes, graph, np.arange(graph.n_nodes), _CPU).features
        self.positions = numbered.numpy()
        self.layers = []
        with torch.no_grad():
            self.logits = self._forward(
                [_Watched(operator, self.layers) for operator in self._field.operators]
            )

    def _run(self, gates: Sequence[Gate | None]) -> torch.Tensor:
        pairs = zip(self._field.operators, gates, strict=True)
        return self._forward([each if gate is None else _Gated(each, gate) for each, gate in pairs])

    def _forward(self, operators: list[SparseMatrix]) -> torch.Tensor:
        return self._network(replace(self._field, operators=operators), Dropout())


class _Watched(SparseMatrix):
    """An operator that notes the messages that it carries."""

    def __init__(self, operator: SparseMatrix, layers: list[Messages]) -> None:
        super().__init__(operator.pattern, operator.values)
        self._layers = layers

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        every = Edges(self.pattern.by_row[0].numpy(), self.pattern.rows.numpy())
        slots = np.flatnonzero(every.sources != every.targets)
        edges = every.take(slots)
        self._layers.append(
            Messages(
                edges=edges,
                slots=torch.from_numpy(slots),
                n_slots=len(every.sources),
                states=dense,
                contents=dense,
                content_rows=edges.sources,
                weights=np.atleast_2d(self.values.numpy()).T[slots],
            )
        )
        return super().__matmul__(dense)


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
        totals = totals.index_add(1, self.pattern.rows.long(), dropped)
        stand_ins = totals.T[:, :, None] * self._gate.baseline.view(len(dropped), -1)
        return SparseMatrix(self.pattern, kept) @ dense + stand_ins.flatten(1)
