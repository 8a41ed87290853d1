"""Describe each node by its own features, its neighbours' and those of its wider surroundings."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from skgraph_al._memory import require_memory, row_blocks
from skgraph_al._progress import progress
from skgraph_al.graph import Graph, Memo, NodeFeatures, Propagator
from skgraph_al.linear._components import (
    is_like_noise,
    leading_basis,
    neighbors_are_alike,
    principal_axes,
    sample_rows,
)
from skgraph_al.linear._smoothing import Smoothing, diffusion

_N_SIGNALS = 256


class View(NamedTuple):
    """The most components kept of one smoothing of the features.

    Classes follow the leading components more closely than a plain projection assumes, so those
    are stressed. The stress stops at `cap` times the median energy: a few loud columns of a node's
    own features must not drown the rest.
    """

    width: int
    cap: float


VIEWS = {"diffused": View(96, np.inf), "neighbors": View(32, 3.0), "own": View(96, 3.0)}
# Prior variances of the weights on each view and on the intercept, for three kinds of graph.
PRIORS = np.array(
    [
        [3.0, 0.2, 0.3, 1.0],  # linked nodes tend to share a class
        [0.1, 0.1, 2.0, 1.0],  # links say nothing
        [0.3, 2.0, 2.0, 1.0],  # linked nodes differ, in ways that depend on the class
    ]
)


class NodeViews(Memo):
    """Every node's unit vector in each of `VIEWS`, side by side, then a column of ones.

    Attributes
    ----------
    matrix : ndarray of float32, shape (n_nodes, n_columns)
    groups : ndarray of int, shape (n_columns,)
        The view of each column; the last group is the intercept.
    mean_squares : ndarray of shape (n_columns,)
    priors : ndarray of shape (n_priors, n_groups)
        `PRIORS`, led by the one that the graph suggests before any answer.
    """

    def __init__(self, graph: Graph, features: Any, device: Any, verbose: bool | None) -> None:
        _check_room(graph, features)
        sample = sample_rows(graph.n_nodes)
        self._fit_axes(features[sample])
        widths = [*(min(view.width, self._axes.shape[1]) for view in VIEWS.values()), 1]
        self.groups = np.repeat(np.arange(len(widths)), widths)
        signals = self._signals(features)
        # Features that are mostly noise agree along no edges, and so say nothing against them.
        is_trusted = is_like_noise(signals[sample]) or neighbors_are_alike(graph.incoming, signals)
        self.priors = PRIORS if is_trusted else PRIORS[[1, 0, 2]]
        self._smoothings = {
            "diffused": diffusion(graph, signals, device, verbose),
            "neighbors": Smoothing("incoming", (0, 1)),
            "own": Smoothing("incoming", (1,)),
        }
        self._bases: dict[int, np.ndarray] = {}
        self.matrix = self._gather(graph, signals, device, verbose)
        some = self.matrix[sample]
        self.mean_squares = np.einsum("ij,ij->j", some, some) / len(some)

    def transform(
        self, graph: Graph, features: Any, device: Any, verbose: bool | None
    ) -> np.ndarray:
        """Return `matrix` for another graph, in the columns that were fitted on this one."""
        _check_room(graph, features)
        return self._gather(graph, self._signals(features), device, verbose)

    def sources(self, graph: Graph, features: Any, node: int, weights: np.ndarray) -> np.ndarray:
        """Return what each node's features add to `matrix[node] @ weights`, less the intercept."""
        signals = self._signals(features)
        total = np.zeros((graph.n_nodes, weights.shape[1]))
        for group, name in enumerate(VIEWS):
            shares, basis = self._smoothings[name].shares(graph, node), self._bases[group]
            if length := np.linalg.norm(shares @ signals @ basis):
                effects = basis @ weights[self.groups == group] / length
                for rows in row_blocks(*signals.shape):
                    total[rows] += shares[rows, None] * (signals[rows] @ effects)
        return total

    def _fit_axes(self, features: Any) -> None:
        self._axes = principal_axes(features, _N_SIGNALS)
        self._mean = (features.mean(axis=0) @ self._axes).astype(np.float32)

    def _signals(self, features: Any) -> np.ndarray:
        signals = (Propagator(features) if sp.issparse(features) else features) @ self._axes
        signals -= self._mean
        return signals

    def _gather(
        self, graph: Graph, signals: np.ndarray, device: Any, verbose: bool | None
    ) -> np.ndarray:
        """Return the matrix. The first graph also sets each view's basis."""
        matrix = np.ones((graph.n_nodes, len(self.groups)), dtype=np.float32)
        total = signals.shape[1] * sum(len(s.hop_weights) - 1 for s in self._smoothings.values())
        with progress(total=total, desc="Preparing the graph", verbose=verbose) as bar:
            for group, (name, view) in enumerate(VIEWS.items()):
                states = self._smoothings[name].apply(graph, signals, device, bar.update)
                if group not in self._bases:
                    some = states[sample_rows(graph.n_nodes)]
                    self._bases[group] = leading_basis(some, view.width, view.cap)
                start, stop = np.searchsorted(self.groups, [group, group + 1])
                for rows in row_blocks(*states.shape):
                    part = states[rows] @ self._bases[group]
                    matrix[rows, start:stop] = normalize(part, copy=False)
                del states
        return matrix


def node_views(
    graph: Graph, features: NodeFeatures, device: Any = "cpu", verbose: bool | None = None
) -> NodeViews:
    """Return the views of a graph and its features, computed once while both live."""
    build = partial(NodeViews, graph, features.matrix, device, verbose)
    return features.derived_on(graph, "views", build)


def _check_room(graph: Graph, features: Any) -> None:
    n_signals = min(*features.shape, _N_SIGNALS)
    per_node = 2 * n_signals + sum(min(view.width, n_signals) for view in VIEWS.values())
    numbers = graph.n_nodes * per_node + 4 * features.shape[1] * n_signals
    work = f"Preparing {graph.n_nodes:,} nodes with {features.shape[1]:,} features"
    require_memory(4 * numbers + 8 * graph.adjacency.nnz, work)
