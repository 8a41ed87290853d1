"""The linear maps over nodes that make the views."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skgraph_al._memory import row_blocks
from skgraph_al.graph import Graph, Propagator, pagerank_weights

N_STEPS = 10
RESTART = 0.1
# No hop's states count as fainter than this share of the features, within the largest gain.
_FAINTEST = 0.15
_LARGEST_GAIN = 1000
_N_PROBES = 16


@dataclass(frozen=True)
class Smoothing:
    """Σ_t hop_weights[t] S^t, where S is the graph's attribute called `operator`.

    Every walk ends in the direction √degree, which is the same for all classes. With
    `keeps_mean`, the result has as much of that direction as the input, however large the weights.
    """

    operator: str
    hop_weights: Sequence[float]
    keeps_mean: bool = False

    def apply(
        self, graph: Graph, values: np.ndarray, device: Any, report: Callable[[int], Any]
    ) -> np.ndarray:
        """Return what each node gathers of `values`."""
        if len(self.hop_weights) == 1:
            return values
        propagator = Propagator(getattr(graph, self.operator), device)
        states = propagator.polynomial(values, self.hop_weights, report)
        if self.keeps_mean:
            direction = _end_of_walks(graph)
            excess = _component(direction, states) - _component(direction, values)
            for rows in row_blocks(*states.shape):
                states[rows] -= np.outer(direction[rows], excess)
        return states

    def shares(self, graph: Graph, node: int) -> np.ndarray:
        """Return how much `node` gathers from each node."""
        direction = _end_of_walks(graph)
        kept = self.keeps_mean * direction[node] * direction
        target = (np.arange(graph.n_nodes) == node) - kept
        backwards = Propagator(getattr(graph, self.operator).T)
        return backwards.polynomial(target, self.hop_weights) + kept.astype(np.float32)


def diffusion(graph: Graph, signals: np.ndarray, device: Any) -> Smoothing:
    """Return personalised PageRank, with the hops that would fade away turned up.

    Where features are mostly noise and neighbours are many, a few hops average the noise out and
    leave a clean but faint signal. Plain PageRank would bury it under the node's own noise.
    """
    mixture = np.random.default_rng(0).standard_normal((signals.shape[1], _N_PROBES))
    probes = signals @ mixture.astype(np.float32)
    direction = _end_of_walks(graph).astype(np.float32)
    step, lengths = Propagator(graph.normalized, device), np.empty(N_STEPS + 1)
    for hop in range(N_STEPS + 1):
        probes = step @ probes if hop else probes
        probes -= np.outer(direction, direction @ probes)
        lengths[hop] = np.sqrt(np.median(np.einsum("ij,ij->i", probes, probes)))
    gains = np.clip(_FAINTEST * lengths[0] / np.maximum(lengths, 1e-30), 1, _LARGEST_GAIN)
    weights = gains * pagerank_weights(N_STEPS, RESTART)
    return Smoothing("normalized", weights.tolist(), keeps_mean=bool(gains.max() > 1))


def _end_of_walks(graph: Graph) -> np.ndarray:
    """Return the unit eigenvector of Â with the eigenvalue 1."""
    return np.sqrt((graph.in_degrees + 1) / (graph.in_degrees + 1).sum())


def _component(direction: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.sum([direction[rows] @ values[rows] for rows in row_blocks(*values.shape)], axis=0)
