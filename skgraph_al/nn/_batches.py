"""Decide what each training step runs on: the exact receptive field, or a sample if it is big."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al.graph import Graph
from skgraph_al.nn._field import Hop, PropagatedFeatures, ReceptiveField, row_lengths, senders
from skgraph_al.nn._loss import SoftLabelLoss
from skgraph_al.nn._network import GraphNetwork
from skgraph_al.nn._sampling import NeighborSampler, WalkSampler

Step = tuple[ReceptiveField, SoftLabelLoss]

# "auto" keeps a field exact up to this many nodes, and messages per node, in any one hop.
_EXACT_NODES = 50_000
_MESSAGES_PER_NODE = 80
_GPU_FACTOR = 20
# A sampled field has about this many nodes, unless that leaves a batch too small.
_SAMPLED_NODES = 2**14
_SMALLEST_BATCH = 256
# "auto" draws so many neighbours that a labelled node reaches about this many over all hops.
_NODES_PER_OUTPUT = 128
_MOST_NEIGHBORS = 32
_N_WALKS = 64


class Fields:
    """The receptive fields that `network` is trained or validated on, for the distinct `nodes`.

    Parameters
    ----------
    n_neighbors : int, "auto" or None
        The most neighbours per node and hop. None takes all, and "auto" does if they are few.
    drops_features : bool
        Whether there is dropout on the features, so that it matters if a hop comes before it.

    Attributes
    ----------
    exact : ReceptiveField or None
        The one field of all steps, if nothing is sampled.
    """

    def __init__(
        self,
        network: GraphNetwork,
        nodes: np.ndarray,
        graph: Graph,
        features: Any,
        device: torch.device,
        n_neighbors: int | str | None,
        drops_features: bool,
        rng: np.random.Generator,
    ) -> None:
        self._nodes, self._features, self._device, self._rng = nodes, features, device, rng
        self.exact: ReceptiveField | None = None
        if not network.is_local:
            self.exact = network.field(nodes, graph, features, device)
            return
        operator, n_hops = network.operator(graph), network.n_hops

        def takes_all(limit: int) -> bool:
            limit *= _GPU_FACTOR if device.type == "cuda" else 1
            is_auto = n_neighbors == "auto"
            return n_neighbors is None or (is_auto and _is_within(limit, operator, nodes, n_hops))

        is_exact = takes_all(_EXACT_NODES)
        if network.n_feature_hops and not (sp.issparse(features) or (is_exact and drops_features)):
            n_hops -= network.n_feature_hops
            inputs = nodes
            for _ in range(n_hops):
                inputs = senders(operator, inputs)
            self._features = PropagatedFeatures(operator, network.n_feature_hops, features, inputs)
            is_exact = is_exact or takes_all(_SAMPLED_NODES)
        if is_exact:
            field = ReceptiveField.of(
                nodes, [operator.__getitem__] * n_hops, self._features, device
            )
            self.exact = network.condense(field)
        else:
            self._hops, reach = _samplers(network, graph, n_hops, n_neighbors, rng)
            self._batch_size = max(int(_SAMPLED_NODES / reach), _SMALLEST_BATCH)

    def of_all(self) -> ReceptiveField:
        """Return one field for all the nodes."""
        return self.exact or self._draw(self._nodes)

    def n_batches(self, max_iter: int) -> int:
        """Return the steps that a pass over the nodes takes. All of them have their turn."""
        return 1 if self.exact else min(-(-len(self._nodes) // self._batch_size), max_iter)

    def steps(self, loss: SoftLabelLoss, max_iter: int) -> Iterator[Step]:
        """Yield, without end, a field and the part of `loss` for its output nodes."""
        if self.exact:
            yield from repeat((self.exact, loss))
        n_batches = self.n_batches(max_iter)
        while True:
            for rows in np.array_split(self._rng.permutation(len(self._nodes)), n_batches):
                yield self._draw(self._nodes[rows]), loss.of_batch(rows, n_batches)

    def _draw(self, nodes: np.ndarray) -> ReceptiveField:
        return ReceptiveField.of(nodes, self._hops, self._features, self._device)


def _is_within(limit: int, operator: sp.csr_array, nodes: np.ndarray, n_hops: int) -> bool:
    """Return whether the exact field has at most `limit` nodes, and messages to match."""
    if operator.shape[0] <= limit and operator.nnz <= limit * _MESSAGES_PER_NODE:
        return True
    for _ in range(n_hops):
        if len(nodes) > limit or row_lengths(operator, nodes).sum() > limit * _MESSAGES_PER_NODE:
            return False
        nodes = senders(operator, nodes)
    return len(nodes) <= limit


def _samplers(
    network: GraphNetwork, graph: Graph, n_hops: int, n_neighbors: Any, rng: np.random.Generator
) -> tuple[Sequence[Hop], float]:
    """Return what draws `n_hops` hops, and about how many nodes they reach from one."""
    if n_hops == 0:
        return [], 1
    if (chances := network.walk_lengths()) is not None:
        n_walks = _N_WALKS if n_neighbors == "auto" else n_neighbors
        return [WalkSampler(graph, chances, n_walks, rng)], 1 + n_walks
    if n_neighbors == "auto":
        n_neighbors = np.clip(round(_NODES_PER_OUTPUT ** (1 / n_hops)) - 1, 2, _MOST_NEIGHBORS)
    operator = network.operator(graph)
    width = np.minimum(np.diff(operator.indptr), n_neighbors).mean()
    return [NeighborSampler(operator, n_neighbors, rng)] * n_hops, (1 + width) ** n_hops
