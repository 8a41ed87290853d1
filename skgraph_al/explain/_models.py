"""Take a private, frozen copy of the model to explain, and put it on a graph."""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.utils.validation import check_is_fitted

from skgraph_al._memory import require_memory
from skgraph_al.classifiers import GraphClassifier, M3SClassifier
from skgraph_al.explain._module_pass import ModulePass, check_takes_gate
from skgraph_al.explain._network_pass import exact_pass, sampled_passes
from skgraph_al.explain._passes import Pass
from skgraph_al.graph import NodeIndex
from skgraph_al.graph._index import as_id_array
from skgraph_al.nn import AGNN, LayerStack, ModuleAdapter


@dataclass(frozen=True)
class ModelOnGraph:
    """A frozen model with one graph.

    Attributes
    ----------
    start : callable
        Returns the `Pass` for the distinct nodes at some positions.
    whole : Pass
        The pass for all nodes.
    index : NodeIndex
    classes : ndarray
    adjacency : CSR array or None
        The edge weights, where they are known.
    sample : callable or None
        For a network of this library, `sampled_passes` on this graph.
    """

    start: Callable[[np.ndarray], Pass]
    whole: Pass
    index: NodeIndex
    classes: np.ndarray
    adjacency: sp.csr_array | None = None
    sample: Callable[[np.ndarray, list[int], np.random.Generator], Iterator[Pass]] | None = None

    def __post_init__(self) -> None:
        if len(self.classes) < 2:
            raise ValueError("The model must give scores to two classes or more, one column each.")
        if not self.whole.logits.isfinite().all():
            raise ValueError("The model's logits on this graph are not all finite.")


class FrozenClassifier:
    """A fitted classifier as it is now, whatever happens to it later."""

    def __init__(self, estimator: Any) -> None:
        inner = innermost(estimator)
        network: Any = getattr(inner, "network_", None)
        if isinstance(network, ModuleAdapter):
            check_takes_gate(network.module)
        elif not isinstance(network, LayerStack | AGNN):
            raise TypeError(
                f"GraphMask cannot explain {type(inner).__name__}. It takes a GCN, GLN, AGNN, "
                "GraphSAGE or GAT classifier, an M3SClassifier round one, or a torch module that "
                "follows the gate protocol. For DiffusionClassifier and SGCClassifier, "
                "skgraph_al.explain.contributions gives an exact account."
            )
        # A refit replaces a classifier's attributes and never changes them, so this is enough.
        self._estimator = copy.copy(estimator)
        self._network = _frozen_copy(network)
        # Ends, slot and score, and each head's weight with its copies in a masked pass.
        self._bytes_per_message = 24 + 20 * getattr(inner, "n_heads", 1)

    def on(self, **graph: Any) -> ModelOnGraph:
        """Return the model on its own graph, or on `adjacency`, `features` and `node_ids`."""
        _check_names(graph, ("adjacency", "features", "node_ids"), "a classifier")
        data, network = self._estimator.fitted_data(**graph), self._network
        features = data.features.matrix
        n_messages = data.graph.adjacency.nnz * getattr(network, "n_hops", 1)
        require_memory(self._bytes_per_message * n_messages, f"Masking {n_messages:,} messages")
        start: Callable[..., Pass] = partial(exact_pass, network, data.graph, features)
        sample: Any = partial(sampled_passes, network, data.graph, features)
        if isinstance(network, ModuleAdapter):
            field = network.field(None, data.graph, features, torch.device("cpu"))
            weights = {} if field.edge_weight is None else {"edge_weight": field.edge_weight}
            start = partial(ModulePass, network.module, (field.features, field.edge_index), weights)
            sample = None
        classes = self._estimator.classes_
        return ModelOnGraph(start, start(None), data.index, classes, data.graph.adjacency, sample)


class FrozenModule:
    """A trained torch module that follows the gate protocol, as it is now."""

    def __init__(self, module: torch.nn.Module) -> None:
        check_takes_gate(module)
        self._module = _frozen_copy(module)

    def on(self, **graph: Any) -> ModelOnGraph:
        """Return the module on `inputs`, the arguments of its `forward`, with `node_ids`."""
        _check_names(graph, ("inputs", "node_ids"), "a torch module")
        inputs = graph.get("inputs")
        if not isinstance(inputs, Mapping):
            raise TypeError(
                "A torch module needs its graph as inputs=, a dict of the arguments of its "
                f'forward, such as {{"x": x, "edge_index": edge_index}}, got {type(inputs)}.'
            )
        inputs = {
            name: value.detach().to("cpu", copy=True) if torch.is_tensor(value) else value
            for name, value in inputs.items()
        }
        start = partial(ModulePass, self._module, (), inputs)
        whole = start(None)
        n_nodes, n_classes = whole.logits.shape
        index = NodeIndex(n_nodes, graph.get("node_ids"))
        return ModelOnGraph(start, whole, index, np.arange(n_classes))


def freeze(model: Any) -> FrozenClassifier | FrozenModule:
    """Return a copy of `model` that can be explained, or say why there is none."""
    return FrozenModule(model) if isinstance(model, torch.nn.Module) else FrozenClassifier(model)


def innermost(estimator: Any) -> Any:
    """Return the fitted classifier that makes the predictions of `estimator`."""
    if not isinstance(estimator, GraphClassifier):
        raise TypeError(
            f"Expected a fitted skgraph_al classifier, got {type(estimator).__name__}. From a "
            "wrapper, pass the classifier inside: pipeline[-1], learner.estimator or "
            "search.best_estimator_."
        )
    check_is_fitted(estimator)
    return innermost(estimator.estimator_) if isinstance(estimator, M3SClassifier) else estimator


def position_of(node: Any, index: NodeIndex) -> int:
    """Return the position of one node id, which may come as a row of X."""
    ids = as_id_array(node).reshape(-1)
    if len(ids) != 1:
        raise ValueError(f"node must be one node id, got {len(ids)} values.")
    return int(index.positions(ids)[0])


def distinct_positions(nodes: Any, model: ModelOnGraph) -> np.ndarray:
    """Return the sorted positions of some node ids, or of all nodes for None."""
    positions = model.whole.positions if nodes is None else np.unique(model.index.positions(nodes))
    if len(positions) == 0:
        raise ValueError("nodes is empty; pass at least one node id, or None for all.")
    return positions


def _frozen_copy(module: Any) -> Any:
    return copy.deepcopy(module).cpu().eval().requires_grad_(False)


def _check_names(graph: Mapping[str, Any], known: tuple[str, ...], model: str) -> None:
    if unknown := sorted(set(graph) - set(known)):
        raise TypeError(f"For {model} a graph is given by {list(known)}, got {unknown}.")
