"""What GPA's policy sees of each node, and the network that scores it.

Arrays have nodes on the first axis and parallel episodes on the second.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skgraph_al.graph import Graph, Propagator
from skgraph_al.strategies._frontier import push

LAYER_SIZES = (5, 8, 8, 1)
_HIGH_DEGREE = 20
# Keeps logarithms finite, and rounding noise from being scaled up to a divergence of 1.
_TINY = 1e-5


def node_states(graph: Graph, probabilities: np.ndarray, is_settled: np.ndarray) -> np.ndarray:
    """Return five numbers from 0 to 1 per node and episode.

    They are the entropy, the degree, the mean divergence KL(node ‖ neighbour), its reverse, and
    whether the node is settled.
    """
    links, degrees = Propagator(graph.adjacency), np.diff(graph.adjacency.indptr)[:, None]
    weights = graph.degrees.astype(probabilities.dtype)[:, None]
    logs = np.log(np.maximum(probabilities, _TINY))
    own = _dot(probabilities, logs)
    # Means over neighbours are linear, so no array with a row per edge is needed.
    outward = own * weights - _dot(probabilities, _gather(links, logs))
    inward = links @ own - _dot(_gather(links, probabilities), logs)
    outward, inward = (each / np.where(weights > 0, weights, 1) for each in (outward, inward))
    columns = np.broadcast_arrays(
        -own / np.log(probabilities.shape[-1]),
        np.minimum(degrees / _HIGH_DEGREE, 1),
        *(np.maximum(each, 0) / np.maximum(each.max(axis=0), _TINY) for each in (outward, inward)),
        is_settled,
    )
    return np.stack(columns, axis=-1, dtype=np.float32)


def policy_scores(policy: Sequence[Any], operator: Any, states: Any) -> Any:
    """Return a score per node and episode: two graph convolutions and a linear layer.

    `policy` holds each layer's weights and bias in turn. The same code runs on NumPy arrays in
    use, and on torch tensors in training.
    """
    return _apply(policy[4], _layer_sums(policy, operator, states)[-1].clip(min=0))[..., 0]


class RunningScores:
    """The policy's `scores` in one episode, kept up to date as nodes are settled."""

    def __init__(self, policy: Sequence[np.ndarray], graph: Graph, states: np.ndarray) -> None:
        self._policy, operator = policy, graph.normalized
        self._outgoing = operator.T.tocsr() if graph.directed else operator
        self._sums = _layer_sums(policy, Propagator(operator), states)
        self.scores = self._sums[-1].clip(min=0) @ policy[4][:, 0]

    def settle(self, node: int) -> None:
        """Change the state of an open `node`, and with it the scores within two hops."""
        nodes, change = np.array([node]), np.eye(LAYER_SIZES[0], dtype=np.float32)[-1:]
        for sums, weights in zip(self._sums, self._policy[0:4:2], strict=True):
            before = sums.clip(min=0)
            sums += push(self._outgoing, nodes, change @ weights)
            change = sums.clip(min=0) - before
            nodes = np.flatnonzero(np.abs(change) @ np.ones(change.shape[1], dtype=np.float32))
            change = change[nodes]
        self.scores[nodes] += change @ self._policy[4][:, 0]


def _layer_sums(policy: Sequence[Any], operator: Any, states: Any) -> list[Any]:
    """Return the output of each graph convolution, before its ReLU."""
    first = _apply(policy[0], _gather(operator, states)) + policy[1]
    return [first, _apply(policy[2], _gather(operator, first.clip(min=0))) + policy[3]]


def _gather(operator: Any, values: Any) -> Any:
    return (operator @ values.reshape(len(values), -1)).reshape(values.shape)


def _apply(weights: Any, values: Any) -> Any:
    # One product of matrices; NumPy would make a small one for each node.
    return (values.reshape(-1, len(weights)) @ weights).reshape(*values.shape[:-1], -1)


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("nec,nec->ne", left, right)
