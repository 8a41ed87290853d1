"""Generate labelled graphs of any size, class count and homophily."""

from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al._memory import require_memory, row_blocks
from skgraph_al._parameters import check_count, check_number, make_generator
from skgraph_al.datasets._dataset import GraphDataset
from skgraph_al.datasets._random_edges import draw_edges
from skgraph_al.graph import check_adjacency

_WORDS_PER_NODE = 20
# Weights are whole numbers; starting from 4 keeps their rounding small.
_LIGHTEST_WEIGHT = 4


def make_graph(
    n_nodes: int = 1000,
    n_classes: int = 4,
    *,
    n_features: int = 100,
    mean_degree: float = 6.0,
    homophily: float = 0.8,
    feature_signal: float = 0.15,
    class_proportions: Any = None,
    degree_exponent: float | None = None,
    sparse_features: bool = False,
    random_state: Any = None,
) -> GraphDataset:
    """Generate a degree-corrected block model whose features depend on the class.

    The mean degree and the homophily are exact, to the nearest edge, and every class has a node.
    Time and memory grow with the number of edges and feature values, not of node pairs.
    Features are float32, and a graph that cannot fit is refused with a `MemoryError`.

    Parameters
    ----------
    n_nodes : int, default=1000
    n_classes : int, default=4
    n_features : int, default=100
        0 gives a graph without features.
    mean_degree : float, default=6.0
    homophily : float in [0, 1], default=0.8
        The share of edges whose ends have the same class.
    feature_signal : float in [0, 1], default=0.15
        The share of a node's features that comes from its class; the rest is noise.
    class_proportions : array-like of shape (n_classes,), optional
        Relative class sizes; equal by default.
    degree_exponent : float above 2, optional
        Makes degrees heavy-tailed, with P(degree = k) about k ** -degree_exponent. By default
        they are about Poisson.
    sparse_features : bool, default=False
        Give each node the counts of 20 words, in a CSR array, instead of a dense Gaussian vector.
    random_state : int, generator or None, default=None
        For one seed, the edges do not depend on the feature parameters, nor the reverse.

    Examples
    --------
    >>> graph = make_graph(200, 3, homophily=0.9, random_state=0)
    >>> graph
    GraphDataset('synthetic': 200 nodes, 600 edges, 100 features, 3 classes)
    >>> sources, targets = graph.adjacency.nonzero()
    >>> float(np.mean(graph.labels[sources] == graph.labels[targets]))
    0.9
    """
    check_count("n_classes", n_classes, minimum=2)
    check_count("n_nodes", n_nodes, minimum=n_classes)
    check_count("n_features", n_features, minimum=0)
    check_number("mean_degree", mean_degree)
    _check_share("homophily", homophily)
    _check_share("feature_signal", feature_signal)
    if not (degree_exponent is None or (isinstance(degree_exponent, Real) and degree_exponent > 2)):
        raise ValueError(f"degree_exponent must be None or above 2, got {degree_exponent!r}.")
    n_edges = round(n_nodes * float(mean_degree) / 2)
    require_memory(
        _peak_bytes(n_nodes, n_edges, n_features, sparse_features),
        f"A graph of {n_nodes:,} nodes, {n_edges:,} edges and {n_features:,} features",
        "Lower n_nodes, mean_degree or n_features, or pass sparse_features=True.",
    )
    sizes = _class_sizes(n_nodes, n_classes, class_proportions)
    label_rng, edge_rng, feature_rng = make_generator(random_state).spawn(3)

    # Shuffled, so that a node's position says nothing about its class.
    by_class = label_rng.permutation(n_nodes)
    labels = np.empty(n_nodes, dtype=np.int64)
    labels[by_class] = np.repeat(np.arange(n_classes), sizes)

    weights = _degree_weights(n_nodes, degree_exponent, edge_rng)
    adjacency = check_adjacency(
        _draw_links(n_edges, round(homophily * n_edges), sizes, weights, by_class, edge_rng)
    )

    features: Any = "structure"
    if n_features:
        draw = _draw_words if sparse_features else _draw_vectors
        features = draw(labels, n_classes, n_features, float(feature_signal), feature_rng)
    return GraphDataset("synthetic", adjacency, features, labels)


def _check_share(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number in [0, 1], got {value!r}.")


def _peak_bytes(n_nodes: int, n_edges: int, n_features: int, sparse_features: bool) -> int:
    """Return the larger need: while edges are drawn, or with features beside the adjacency."""
    per_node = 24 * _WORDS_PER_NODE if sparse_features and n_features else 4 * n_features
    return max(48 * n_edges + 200 * n_nodes, 16 * n_edges + (per_node + 32) * n_nodes)


def _class_sizes(n_nodes: int, n_classes: int, proportions: Any) -> np.ndarray:
    shares = np.ones(n_classes) if proportions is None else np.asarray(proportions, dtype=float)
    if shares.shape != (n_classes,) or not (np.isfinite(shares) & (shares > 0)).all():
        raise ValueError(
            f"class_proportions must be {n_classes} positive numbers, got {proportions!r}."
        )
    # Every class gets its first node; the others go to those that are still short.
    short = np.cumsum(np.maximum(shares / shares.sum() * n_nodes - 1, 1e-9))
    ends = np.rint(short / short[-1] * (n_nodes - n_classes)).astype(np.int64)
    return 1 + np.diff(ends, prepend=0)


def _degree_weights(n_nodes: int, exponent: float | None, rng: np.random.Generator) -> np.ndarray:
    if exponent is None:
        return np.ones(n_nodes, dtype=np.int64)
    # The cap keeps one lucky node from attracting most of the draws.
    weights = np.minimum(1 + rng.pareto(exponent - 1, n_nodes), np.sqrt(n_nodes))
    return np.rint(_LIGHTEST_WEIGHT * weights).astype(np.int64)


def _draw_links(
    n_edges: int,
    n_inside: int,
    sizes: np.ndarray,
    weights: np.ndarray,
    by_class: np.ndarray,
    rng: np.random.Generator,
) -> sp.csr_array:
    """Return a matrix that holds each edge in one direction."""
    n_nodes = len(by_class)
    edges = np.r_[
        draw_edges(n_inside, sizes, weights, rng, inside=True),
        draw_edges(n_edges - n_inside, sizes, weights, rng, inside=False),
    ]
    # SciPy keeps the index type that it is given, and the narrow one halves the memory.
    positions = by_class.astype(np.int32 if n_nodes < 2**31 else np.int64)
    ends = positions[edges // n_nodes], positions[edges % n_nodes]
    return sp.csr_array((np.ones(n_edges, dtype=bool), ends), shape=(n_nodes, n_nodes))


def _draw_vectors(
    labels: np.ndarray, n_classes: int, n_features: int, signal: float, rng: np.random.Generator
) -> np.ndarray:
    centres = signal * rng.standard_normal((n_classes, n_features), dtype=np.float32)
    features = rng.standard_normal((len(labels), n_features), dtype=np.float32)
    features *= 1 - signal
    # In blocks, or the centres would take as much memory again as the features.
    for rows in row_blocks(len(labels), n_features):
        features[rows] += centres[labels[rows]]
    return features


def _draw_words(
    labels: np.ndarray, n_classes: int, n_features: int, signal: float, rng: np.random.Generator
) -> sp.csr_array:
    # Classes share topic words only if there are fewer words than classes.
    topics = np.resize(rng.permutation(n_features), (n_classes, max(n_features // n_classes, 1)))
    nodes = np.repeat(np.arange(len(labels), dtype=np.int32), _WORDS_PER_NODE)
    words = rng.integers(n_features, size=len(nodes), dtype=np.int32)
    on_topic = np.flatnonzero(rng.random(len(nodes)) < signal)
    choices = rng.integers(topics.shape[1], size=len(on_topic))
    words[on_topic] = topics[labels[nodes[on_topic]], choices]
    counts = np.ones(len(nodes), dtype=np.float32)
    return sp.csr_array((counts, (nodes, words)), shape=(len(labels), n_features))
