"""A frozen model's forward pass for some nodes, whose messages can be read and gated."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from skgraph_al.graph import Memo


class Edges(NamedTuple):
    """The edges that carry one layer's messages, as node positions. A self-loop is never one."""

    sources: np.ndarray
    targets: np.ndarray
    types: np.ndarray | None = None

    def take(self, chosen: np.ndarray | slice) -> "Edges":
        """Return the edges at the given indices, or where a mask is true."""
        types = None if self.types is None else self.types[chosen]
        return Edges(self.sources[chosen], self.targets[chosen], types)


@dataclass(frozen=True)
class Messages(Memo):
    """What one layer sends with no gate closed, which is all that a gate may read.

    Attributes
    ----------
    edges : Edges
        Between rows of `states`.
    slots : Tensor of shape (n_edges,)
        The place of each edge among all `n_slots` of the layer, gated or not.
    states : Tensor of shape (n_rows, n_states)
    contents : Tensor of shape (n_contents, width)
        The messages. Edge e carries row `content_rows[e]`, so edges may share one.
    weights : ndarray of shape (n_edges, n_heads)
        What the target multiplies each message by. No columns where that is up to a module.
    in_degrees : ndarray
        The number of messages that each target gets in the whole graph.
    """

    edges: Edges
    slots: torch.Tensor
    n_slots: int
    states: torch.Tensor
    contents: torch.Tensor
    content_rows: np.ndarray
    weights: np.ndarray
    in_degrees: np.ndarray


class Gate(NamedTuple):
    """One layer's gates: a message m becomes z m + (1 − z) baseline."""

    z: torch.Tensor
    baseline: torch.Tensor


class Pass(ABC):
    """The forward pass for some output nodes. Only messages that reach them have a gate.

    Attributes
    ----------
    layers : list of Messages
    logits : Tensor of shape (n_outputs, n_classes)
        With no gate closed.
    positions : ndarray
        The position in the graph of each row of the states.
    """

    layers: list[Messages]
    logits: torch.Tensor
    positions: np.ndarray

    @abstractmethod
    def _run(self, gates: Sequence[Gate | None]) -> torch.Tensor:
        """Return the logits. Each gate has one z per slot of its layer."""

    def __call__(self, gates: Sequence[Gate | None]) -> torch.Tensor:
        """Return the logits under one gate per layer; None leaves a layer as it is."""
        return self._run([_spread(*pair) for pair in zip(gates, self.layers, strict=True)])

    @property
    def edges(self) -> list[Edges]:
        """Each layer's edges, between positions in the graph."""
        edges = [layer.edges for layer in self.layers]
        if np.array_equal(self.positions, np.arange(len(self.positions))):
            return edges
        return [Edges(self.positions[s], self.positions[t], types) for s, t, types in edges]

    @property
    def n_messages(self) -> int:
        """The number of gates in all layers."""
        return sum(len(layer.slots) for layer in self.layers)

    @cached_property
    def prices(self) -> list[float]:
        """What it costs to keep one message of each layer. To keep all costs 1."""
        return [1 / max(self.n_messages, 1)] * len(self.layers)

    def zero_baselines(self) -> list[torch.Tensor]:
        """Return the baselines under which a closed gate deletes its message."""
        return [layer.contents.new_zeros(layer.contents.shape[1]) for layer in self.layers]

    def keeping(
        self, kept: Sequence[np.ndarray], baselines: Sequence[torch.Tensor]
    ) -> torch.Tensor:
        """Return the logits with the messages where `kept` is true, and baselines for the rest."""
        pairs = zip(kept, baselines, strict=True)
        with torch.no_grad():
            return self([Gate(torch.tensor(z, dtype=torch.float32), b) for z, b in pairs])


def reaching(layers: Sequence[Edges], nodes: np.ndarray, n_nodes: int) -> list[np.ndarray]:
    """Return, per layer, whether each edge's message can have an effect on one of `nodes`."""
    matters = np.zeros(n_nodes, dtype=bool)
    matters[nodes] = True
    masks: list[np.ndarray] = []
    for edges in reversed(layers):
        masks.insert(0, matters[edges.targets])
        matters[edges.sources[masks[0]]] = True
    return masks


def _spread(gate: Gate | None, layer: Messages) -> Gate | None:
    if gate is None:
        return None
    return Gate(gate.z.new_ones(layer.n_slots).index_copy(0, layer.slots, gate.z), gate.baseline)
