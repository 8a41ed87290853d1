"""Decide what each training step runs on: the exact receptive field, or a sample if it is big."""

from collections.abc import Iterable, Iterator
from itertools import count, islice, repeat
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al._memory import require_memory
from skgraph_al.graph import Graph
from skgraph_al.nn._field import Hop, PropagatedFeatures, ReceptiveField, row_lengths, senders
from skgraph_al.nn._loss import SoftLabelLoss
from skgraph_al.nn._network import GraphNetwork
from skgraph_al.nn._sampling import NeighborSampler, WalkSampler

Step = tuple[ReceptiveField, SoftLabelLoss]
Epoch = Iterable[Step]

# "auto" leaves a field of up to so many nodes, and messages in any one hop, as it is.
_EXACT_NODES = 50_000
_EXACT_MESSAGES = 4_000_000
# Attention with several heads holds far more per message, so it reaches this limit first.
_EXACT_BYTES = 240_000_000
_GPU_FACTOR = 10
# Samples are noisy, so they must make an epoch at least this many times smaller.
_LEAST_SAVING = 1.5
# A sampled field has about this many nodes, unless that leaves a batch too small.
_SAMPLED_NODES = 2**14
_SMALLEST_BATCH = 256
# A step on a batch gains less than one on all labels, so an epoch takes up to this many.
_MOST_STEPS = 8
# "auto" draws so many neighbours that a labelled node reaches about this many over all hops.
_NODES_PER_OUTPUT = 128
_MOST_NEIGHBORS = 32
_N_WALKS = 64


class Fields:
    """The receptive fields that `network` is trained or validated on, for the distinct `nodes`.

    A field that is too large first has its linear hops applied to the features, if they are dense.
    If it is still too large, each step draws a sample of it.

    Parameters
    ----------
    n_neighbors : int, "auto" or None
        The most neighbours per node and hop. None takes all, and "auto" does if they are few.
    drops_features : bool
        Whether there is dropout on the features, so that it matters if a hop comes before it.

    Attributes
    ----------
    fixed : ReceptiveField or None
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
        self.fixed: ReceptiveField | None = None
        if not network.is_local:
            self.fixed = network.field(nodes, graph, features, device)
            return
        self._operator, self._n_hops = network.operator(graph), network.n_hops
        self._most_messages = min(_EXACT_MESSAGES, _EXACT_BYTES / network.bytes_per_message)
        is_auto = n_neighbors == "auto"
        takes_all = n_neighbors is None or (is_auto and self._is_within(_EXACT_NODES))
        if network.n_feature_hops and not (sp.issparse(features) or (takes_all and drops_features)):
            self._propagate_features(network.n_feature_hops)
        if not takes_all:
            chances = network.walk_lengths() if self._n_hops else None
            n_draws, reach = self._plan(n_neighbors, by_walks=chances is not None)
            self._batch_size = max(int(_SAMPLED_NODES / reach), _SMALLEST_BATCH)
            per_epoch = reach * min(len(nodes), _MOST_STEPS * self._batch_size)
            if not (is_auto and self._is_within(max(_LEAST_SAVING * per_epoch, _EXACT_NODES))):
                self._check_room(network, min(len(nodes), self._batch_size) * reach)
                self._hops = self._samplers(graph, chances, n_draws)
                return
        self._hops = [self._operator.__getitem__] * self._n_hops
        field = self._field_of(nodes)
        self._check_room(network, sum(len(operator.values) for operator in field.operators))
        self.fixed = network.condense(field)

    @property
    def is_small(self) -> bool:
        """Whether a step is over before a second thread would have woken."""
        return self.fixed is not None and self.fixed.is_small

    def of_all(self) -> ReceptiveField:
        """Return one field for all the nodes."""
        return self.fixed or self._field_of(self._nodes)

    def epochs_per_pass(self, max_iter: int) -> int:
        """Return the number of epochs in which every node has had its turn."""
        return -(-self._n_batches(max_iter) // _MOST_STEPS)

    def epochs(self, loss: SoftLabelLoss, max_iter: int) -> Iterator[Epoch]:
        """Yield, without end, the steps of each epoch: a field and its part of `loss`."""
        if self.fixed:
            return repeat([(self.fixed, loss)])
        steps = self._steps(loss, n_batches := self._n_batches(max_iter))
        return (islice(steps, min(n_batches, _MOST_STEPS)) for _ in count())

    def _n_batches(self, max_iter: int) -> int:
        if self.fixed:
            return 1
        return min(-(-len(self._nodes) // self._batch_size), max_iter * _MOST_STEPS)

    def _steps(self, loss: SoftLabelLoss, n_batches: int) -> Iterator[Step]:
        while True:
            for rows in np.array_split(self._rng.permutation(len(self._nodes)), n_batches):
                yield self._field_of(self._nodes[rows]), loss.of_batch(rows, n_batches)

    def _check_room(self, network: GraphNetwork, n_messages: float) -> None:
        if self._device.type == "cpu":
            require_memory(
                network.bytes_per_message * n_messages,
                f"A training step with {n_messages:,.0f} messages",
                "Set n_neighbors to a small number, such as 10.",
            )

    def _field_of(self, nodes: np.ndarray) -> ReceptiveField:
        return ReceptiveField.of(nodes, self._hops, self._features, self._device)

    def _is_within(self, n_nodes: float) -> bool:
        """Return whether the exact field has at most `n_nodes`, and few enough messages."""
        factor = _GPU_FACTOR if self._device.type == "cuda" else 1
        n_nodes, n_messages = factor * n_nodes, factor * self._most_messages
        operator, nodes = self._operator, self._nodes
        if operator.shape[0] <= n_nodes and operator.nnz <= n_messages:
            return True
        for _ in range(self._n_hops):
            if len(nodes) > n_nodes or row_lengths(operator, nodes).sum() > n_messages:
                return False
            nodes = senders(operator, nodes)
        return len(nodes) <= n_nodes

    def _propagate_features(self, n_hops: int) -> None:
        self._n_hops -= n_hops
        inputs = self._nodes
        for _ in range(self._n_hops):
            inputs = senders(self._operator, inputs)
        self._features = PropagatedFeatures(self._operator, n_hops, self._features, inputs)

    def _plan(self, n_neighbors: Any, by_walks: bool) -> tuple[int, float]:
        """Return the draws per node, and about how many nodes they reach from one."""
        if by_walks:
            n_walks = _N_WALKS if n_neighbors == "auto" else n_neighbors
            return n_walks, 1 + n_walks
        if n_neighbors == "auto":
            wanted = round(_NODES_PER_OUTPUT ** (1 / max(self._n_hops, 1))) - 1
            n_neighbors = min(max(wanted, 2), _MOST_NEIGHBORS)
        width = np.minimum(np.diff(self._operator.indptr), n_neighbors + 1).mean()
        return n_neighbors, min(max(width, 1) ** self._n_hops, self._operator.shape[0])

    def _samplers(self, graph: Graph, chances: np.ndarray | None, n_draws: int) -> list[Hop]:
        if chances is not None:
            return [WalkSampler(graph, chances, n_draws, self._rng)]
        if self._n_hops == 0:
            return []
        return [NeighborSampler(self._operator, n_draws, self._rng)] * self._n_hops
