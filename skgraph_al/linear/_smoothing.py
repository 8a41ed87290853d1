"""The linear maps over nodes that make the views."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from skgraph_al._memory import row_blocks
from skgraph_al._progress import progress
from skgraph_al.graph import Graph, Propagator, pagerank_weights

N_STEPS = 10
RESTART = 0.1
# No hop's states count as fainter than this share of the features, within the largest gain.
_FAINTEST = 0.15
_LARGEST_GAIN = 1000
_N_PROBES = 16
# A smaller component is likely to be of one class, so its mean is signal.
_LARGE_COMPONENT = 100


@dataclass(frozen=True)
class Smoothing:
    """Σ_t hop_weights[t] S^t, where S is the graph's attribute called `operator`.

    Within a component every walk ends in one direction, whatever the class. With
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
            ends = _EndsOfWalks.of(graph)
            ends.remove(ends.amounts(states) - ends.amounts(values), states)
        return states

    def shares(self, graph: Graph, node: int) -> np.ndarray:
        """Return how much `node` gathers from each node."""
        target = (np.arange(graph.n_nodes)[:, None] == node).astype(np.float32)
        moving = target.copy()
        if self.keeps_mean:
            ends = _EndsOfWalks.of(graph)
            ends.remove(ends.amounts(target), moving)
        backwards = Propagator(getattr(graph, self.operator).T)
        return (backwards.polynomial(moving, self.hop_weights) + (target - moving))[:, 0]


def diffusion(graph: Graph, signals: np.ndarray, device: Any, verbose: bool | None) -> Smoothing:
    """Return personalised PageRank, with the hops that would fade away turned up.

    Where features are mostly noise and neighbours are many, a few hops average the noise out and
    leave a clean but faint signal. Plain PageRank would bury it under the node's own noise.
    """
    mixture = np.random.default_rng(0).standard_normal((signals.shape[1], _N_PROBES))
    probes = signals @ mixture.astype(np.float32)
    ends = _EndsOfWalks.of(graph)
    step, lengths = Propagator(graph.normalized, device), np.empty(N_STEPS + 1)
    for hop in progress(range(N_STEPS + 1), desc="Measuring the hops", verbose=verbose):
        probes = step @ probes if hop else probes
        ends.remove(ends.amounts(probes), probes)
        lengths[hop] = np.sqrt(np.median(np.einsum("ij,ij->i", probes, probes)))
    gains = np.clip(_FAINTEST * lengths[0] / np.maximum(lengths, 1e-30), 1, _LARGEST_GAIN)
    weights = gains * pagerank_weights(N_STEPS, RESTART)
    return Smoothing("normalized", weights.tolist(), keeps_mean=bool(gains.max() > 1))


class _EndsOfWalks:
    """Â's unit eigenvectors of eigenvalue 1: √degree on each large connected component."""

    def __init__(self, graph: Graph) -> None:
        # Where edges go both ways the two kinds agree, and "strong" needs no transpose.
        kind = "weak" if graph.directed else "strong"
        components = connected_components(graph.adjacency, connection=kind)[1]
        sizes, degrees = np.bincount(components), graph.in_degrees + 1
        is_large = sizes >= min(_LARGE_COMPONENT, sizes.max())
        values = np.sqrt(degrees / np.bincount(components, degrees)[components]).astype(np.float32)
        every = sp.csr_array((values, components, np.arange(len(values) + 1)))
        self._vectors = every[:, np.flatnonzero(is_large)]

    @classmethod
    def of(cls, graph: Graph) -> "_EndsOfWalks":
        return graph.derived("ends_of_walks", lambda: cls(graph))

    def amounts(self, values: np.ndarray) -> Any:
        """Return how much of each eigenvector the columns of `values` hold."""
        blocks = row_blocks(*values.shape)
        return sum(self._vectors[rows].T @ values[rows].astype(np.float64) for rows in blocks)

    def remove(self, amounts: np.ndarray, values: np.ndarray) -> None:
        """Take `amounts` of the eigenvectors from `values`, in place."""
        for rows in row_blocks(*values.shape):
            values[rows] -= self._vectors[rows] @ amounts.astype(np.float32)
