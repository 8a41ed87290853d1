"""A labelled graph, and its split into pool, validation and test nodes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from skgraph_al._display import NotebookText, brief
from skgraph_al._parameters import make_generator
from skgraph_al.graph import NodeIndex

_MAX_VALIDATION_NODES = 500


class Split(NamedTuple):
    """Three disjoint, sorted 1-D arrays that hold the positions of all labelled nodes."""

    pool: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    def __repr__(self) -> str:
        parts = (f"{name}={brief(part)}" for name, part in self._asdict().items())
        return f"Split({', '.join(parts)})"


@dataclass(frozen=True, eq=False, repr=False)
class GraphDataset(NotebookText):
    """A graph with its features and true labels. Parts that do not fit together are refused.

    Attributes
    ----------
    name : str
    adjacency : CSR array of shape (n_nodes, n_nodes)
        In the form that `skgraph_al.graph.check_adjacency` returns.
    features : CSR array or ndarray of shape (n_nodes, n_features), or "structure"
        The string stands for no features, so any value can go straight to `features=`.
    labels : ndarray of int64, shape (n_nodes,)
        Class codes, with -1 for an unlabelled node.
    class_names : ndarray of str, or None
        The name of each class code.
    node_ids : ndarray of shape (n_nodes,), or None
        The source's name for each node.
    train, validation, test : ndarray or None
        The node positions of the published split.

    Examples
    --------
    >>> from skgraph_al.graph import adjacency_from_edges
    >>> path = adjacency_from_edges([(0, 1), (1, 2)])
    >>> dataset = GraphDataset("path", path, "structure", np.array([1, -1, 0]))
    >>> dataset
    GraphDataset('path': 3 nodes, 2 edges, no features, 2 classes)
    >>> dataset.classes
    array([0, 1])
    """

    name: str
    adjacency: sp.csr_array
    features: sp.csr_array | np.ndarray | str
    labels: np.ndarray
    class_names: np.ndarray | None = None
    node_ids: np.ndarray | None = None
    train: np.ndarray | None = None
    validation: np.ndarray | None = None
    test: np.ndarray | None = None

    def __post_init__(self) -> None:
        # A Series would be looked up by its index, not by position.
        object.__setattr__(self, "labels", np.asarray(self.labels))
        n_nodes = self.adjacency.shape[0]
        if not isinstance(self.features, str):
            shape = self.features.shape
            if len(shape) != 2 or shape[0] != n_nodes:
                raise ValueError(f"The features have shape {shape} for a graph of {n_nodes} nodes.")
        _check_labels(self.labels, self.class_names, n_nodes)
        NodeIndex(n_nodes, self.node_ids)
        _check_parts(self._published_parts, n_nodes)

    def __repr__(self) -> str:
        # Two products tell a symmetric matrix, without the copies that comparing it would make.
        probe = make_generator(0).random(len(self.labels), dtype=np.float32)
        directed = not np.allclose(self.adjacency @ probe, self.adjacency.T @ probe, atol=0)
        edges = f"{self.adjacency.nnz} directed" if directed else self.adjacency.nnz // 2
        n_features = "no" if isinstance(self.features, str) else self.features.shape[1]
        return (
            f"GraphDataset({self.name!r}: {len(self.labels)} nodes, {edges} edges, "
            f"{n_features} features, {len(self.classes)} classes)"
        )

    @property
    def classes(self) -> np.ndarray:
        """The sorted distinct labels, without -1."""
        return np.unique(self.labels[self.labels >= 0])

    @property
    def nodes(self) -> np.ndarray:
        """Every node's position, as the column that an estimator in node form takes for X."""
        return np.arange(len(self.labels))[:, None]

    def split(self, random_state: Any = 0) -> Split:
        """Divide the labelled nodes into a pool to ask about, validation nodes and test nodes.

        Published validation and test nodes are kept. Otherwise a quarter of the labelled nodes
        is drawn for testing, and 500, but at most another quarter, for validation. The pool is
        all the rest, which includes any published training nodes.

        Parameters
        ----------
        random_state : int, generator or None, default=0
            Has no effect on a published split.

        Examples
        --------
        >>> from skgraph_al.datasets import make_graph
        >>> [len(part) for part in make_graph(4000, random_state=0).split()]
        [2500, 500, 1000]
        """
        labelled = np.flatnonzero(self.labels >= 0)
        is_free = self.labels >= 0
        for part in self._published_parts.values():
            is_free[part] = False
        free = make_generator(random_state).permutation(np.flatnonzero(is_free))

        def hold_out(published: np.ndarray | None, size: int) -> np.ndarray:
            nonlocal free
            if published is not None:
                return np.intersect1d(labelled, published)
            # Half at most, so that a partly published split still leaves a pool.
            drawn, free = np.split(free, [min(size, len(free) // 2)])
            return np.sort(drawn)

        quarter = len(labelled) // 4
        test = hold_out(self.test, quarter)
        validation = hold_out(self.validation, min(_MAX_VALIDATION_NODES, quarter))
        return Split(labelled[~np.isin(labelled, np.r_[validation, test])], validation, test)

    @property
    def _published_parts(self) -> dict[str, np.ndarray]:
        parts = {"train": self.train, "validation": self.validation, "test": self.test}
        return {name: part for name, part in parts.items() if part is not None}


def _check_labels(labels: np.ndarray, class_names: np.ndarray | None, n_nodes: int) -> None:
    if labels.shape != (n_nodes,):
        raise ValueError(f"The labels have shape {labels.shape} for a graph of {n_nodes} nodes.")
    if labels.dtype.kind not in "iu" or labels.min() < -1:
        raise ValueError("The labels must be integer class codes from 0 up, or -1 for unlabelled.")
    if class_names is not None and labels.max() >= len(class_names):
        raise ValueError(
            f"There are {len(class_names)} class names, but labels go up to {labels.max()}."
        )


def _check_parts(parts: dict[str, np.ndarray], n_nodes: int) -> None:
    owners = np.full(n_nodes, -1, dtype=np.int8)
    for number, (name, part) in enumerate(parts.items()):
        if part.ndim != 1 or part.dtype.kind not in "iu" or ((part < 0) | (part >= n_nodes)).any():
            raise ValueError(f"The {name} nodes must be a list of positions 0 to {n_nodes - 1}.")
        if len(np.unique(part)) < len(part):
            raise ValueError(f"The {name} nodes list a node more than once.")
        if len(taken := part[owners[part] >= 0]):
            other = list(parts)[owners[taken[0]]]
            raise ValueError(f"The {other} and {name} nodes overlap: both hold node {taken[0]}.")
        owners[part] = number
