"""Turn either input form into one problem. Nothing below this module knows that there are two."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from skgraph_al._parameters import check_number
from skgraph_al.classifiers import _guards
from skgraph_al.graph import Graph, NodeFeatures, NodeIndex, read_features, read_graph
from skgraph_al.graph._adjacency import from_tensor, is_networkx
from skgraph_al.labels import ConflictWarning, Targets, read_labels

if TYPE_CHECKING:
    from skgraph_al.classifiers._base import GraphClassifier


@dataclass(frozen=True)
class NodeData:
    """A graph with its features and ids. `has_graph` is False where no adjacency was given."""

    graph: Graph
    features: NodeFeatures
    index: NodeIndex
    has_graph: bool


@dataclass(frozen=True)
class Problem:
    """All that a classifier learns from."""

    data: NodeData
    classes: np.ndarray
    targets: Targets


def read_nodes(model: "GraphClassifier", features: Any, adjacency: Any) -> NodeData:
    """Prepare `features` and `adjacency` as the model's parameters say."""
    # Checked here so that a learner refuses it before anyone is asked.
    check_number("error_rate", model.error_rate, below=0.5)
    _guards.check_numbered_index(model.features, model.node_ids)
    _guards.check_same_order(features, adjacency, model.node_ids)
    graph = _read_graph(model, adjacency, model.node_ids)
    prepared = read_features(
        features, graph, preprocessor=model.preprocessor, scaling=model.scale_features
    )
    return _join(model, graph, prepared, model.node_ids)


def read_problem(
    model: "GraphClassifier", X: Any, y: Any, sample_weight: Any, adjacency: Any
) -> Problem:
    """Validate the arguments of `fit`."""
    is_matrix_form = model.features is None
    if adjacency is not None and not is_matrix_form:
        raise ValueError(
            "In node form (features= given) the adjacency goes to the constructor, because "
            "modAL's teach forgets the arguments of fit."
        )
    if adjacency is not None and model.adjacency is not None:
        raise ValueError("The adjacency was given to both the constructor and fit; choose one.")
    adjacency = model.adjacency if adjacency is None else adjacency

    if is_matrix_form:
        if model.node_ids is not None or model.preprocessor is not None:
            raise ValueError(
                "node_ids= and preprocessor= belong to node form, which needs features=. In "
                "matrix form, put transformers in a Pipeline."
            )
        _check_matrix(model, X, reset=True)
        data = read_nodes(model, X, adjacency)
        positions = np.arange(data.graph.n_nodes)
    else:
        data = read_nodes(model, model.features, adjacency)
        positions = data.index.positions(X)

    labels = read_labels(
        y, model.classes, allow_unlabelled=is_matrix_form, allow_signs=adjacency is None
    )
    if len(labels.rows) != len(positions):
        raise ValueError(f"X has {len(positions)} rows but y has {len(labels.rows)}.")
    _guards.check_wrapper(y, labels, is_matrix_form and data.has_graph)
    if is_matrix_form and data.has_graph:
        _guards.check_not_bootstrapped(data.features, labels)
        if model.classes is None:
            _guards.check_unlabelled_not_encoded(labels)
    elif not data.has_graph:
        if not labels.rows.any(axis=1).all():
            raise ValueError("y has unlabelled rows, but there is no adjacency to reach them by.")
        warnings.warn("No adjacency was given, so the graph has no edges.", stacklevel=3)

    weights = check_weights(sample_weight, len(positions))
    targets = Targets.from_rows(positions, labels.rows, weights, model.error_rate)
    if len(targets.nodes) == 0:
        raise ValueError("y has no labelled sample with a weight above zero.")
    if targets.is_conflicted.any() and not model.error_rate:
        conflicted = data.index.ids(targets.nodes[targets.is_conflicted])
        warnings.warn(
            f"The labels of {len(conflicted)} node(s) conflict, leaving no class, and are counted "
            f"as votes: {conflicted[:5].tolist()}.",
            ConflictWarning,
            stacklevel=3,
        )
    return Problem(data, labels.classes, targets)


def read_query(
    model: "GraphClassifier", fitted: NodeData, X: Any, adjacency: Any, features: Any, node_ids: Any
) -> tuple[NodeData, np.ndarray | slice]:
    """Validate the arguments of `predict`; return the graph to run on and the rows wanted."""
    _guards.check_same_order(X if model.features is None else features, adjacency, node_ids)
    new_graph = _read_graph(model, adjacency, node_ids)
    if model.features is not None:
        if adjacency is None and features is None and node_ids is None:
            return fitted, fitted.index.positions(X)
        prepared = fitted.features
        if features is not None or prepared.scaler is None:
            prepared = prepared.transform(features)
        if node_ids is None and fitted.index.has_ids:
            if features is not None and adjacency is not None:
                raise ValueError("The model was fitted with node_ids, so a new graph needs them.")
            node_ids = fitted.index.ids(np.arange(fitted.graph.n_nodes))
        data = _join(model, new_graph or fitted.graph, prepared, node_ids)
        return data, data.index.positions(X)

    if features is not None or node_ids is not None:
        raise ValueError("features= and node_ids= belong to node form; here X is the features.")
    _check_matrix(model, X, reset=False)
    keeps_graph = adjacency is None and fitted.has_graph
    data = _join(
        model, fitted.graph if keeps_graph else new_graph, fitted.features.transform(X), None
    )
    if data.graph is fitted.graph and data.features is fitted.features:
        return fitted, slice(None)
    if keeps_graph:
        _guards.check_not_reordered(data.features, fitted.features)
    return data, slice(None)


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Return one finite weight of zero or more per row."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, expected {(n_rows,)}.")
    if (weights < 0).any():
        raise ValueError("sample_weight must not be negative.")
    return weights


def _check_matrix(model: "GraphClassifier", X: Any, reset: bool) -> None:
    # Values are checked where the features are read; this is for shapes and column names.
    validate_data(model, from_tensor(X), reset=reset, accept_sparse="csr", ensure_all_finite=False)


def _read_graph(model: "GraphClassifier", adjacency: Any, node_ids: Any) -> Graph | None:
    if adjacency is None:
        return None
    if is_networkx(adjacency) and model.features is not None and node_ids is None:
        numbered = all(isinstance(node, int | np.integer) for node in adjacency)
        if numbered and set(adjacency) != set(range(len(adjacency))):
            raise ValueError(
                "The NetworkX graph's nodes are numbers, but not 0 to n - 1, so X could hold "
                "either them or positions. Pass node_ids=, in the order of the features' rows."
            )
    return read_graph(adjacency, directed=model.directed, node_ids=node_ids)


def _join(
    model: "GraphClassifier", graph: Graph | None, features: NodeFeatures, node_ids: Any
) -> NodeData:
    n_rows = features.matrix.shape[0]
    if graph is not None and model.features is None:
        _guards.check_row_count(n_rows, graph.n_nodes)
    elif graph is not None and n_rows != graph.n_nodes:
        raise ValueError(f"features has {n_rows} rows but the graph has {graph.n_nodes} nodes.")
    index = NodeIndex(n_rows, node_ids)
    return NodeData(graph or Graph.without_edges(n_rows), features, index, graph is not None)
