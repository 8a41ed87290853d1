"""Run a user's own torch module on the shared training loop."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al._memory import require_memory
from skgraph_al._tensors import as_tensor
from skgraph_al.graph import Graph
from skgraph_al.nn._field import ReceptiveField
from skgraph_al.nn._network import GraphNetwork
from skgraph_al.nn._random import Dropout

_BYTES_PER_EDGE = 36


@dataclass(frozen=True)
class EdgeListField(ReceptiveField):
    """The whole graph as PyTorch Geometric holds it, and the rows of the output that are wanted.

    A module may normalise by degree or over all nodes, so no smaller part is safe.
    """

    features: torch.Tensor
    edge_index: torch.Tensor
    edge_weight: torch.Tensor | None
    outputs: torch.Tensor | slice
    rebuild: Callable[[], "EdgeListField"]

    def intact(self) -> "EdgeListField":
        """Return this field, or a new one if a module has changed its tensors in place."""
        tensors = self.features, self.edge_index, self.edge_weight
        is_changed = any(t is not None and not t.is_inference() and t._version for t in tensors)
        return self.rebuild() if is_changed else self


class ModuleAdapter(GraphNetwork):
    """A module that is called as `module(x, edge_index)` and returns logits for all nodes.

    With `use_weights`, a graph whose weights are not all 1 also passes `edge_weight=`.
    """

    is_local = False

    def __init__(self, module: torch.nn.Module, n_classes: int, use_weights: bool) -> None:
        super().__init__()
        self.module, self.n_classes, self.use_weights = module, n_classes, use_weights

    def prepare(self, n_features: int) -> None:
        """Make the module fit for the training loop, and refuse one that has nothing to train."""
        if any(map(torch.nn.parameter.is_lazy, self.parameters())):
            edges = torch.tensor([[0, 1], [1, 0]])
            with torch.no_grad():
                _call(self.module.cpu().eval(), torch.zeros(2, n_features), edges)
        if not any(parameter.requires_grad for parameter in self.parameters()):
            raise ValueError("module has no parameter to train.")
        # Fused Adam pairs a weight with its gradient by their place in dense memory.
        for parameter in self.parameters():
            parameter.data = parameter.data.contiguous()
        for layer in self.modules():
            if isinstance(layer, torch.nn.Embedding | torch.nn.EmbeddingBag):
                layer.sparse = False

    def field(
        self, nodes: np.ndarray | None, graph: Graph, features: Any, device: torch.device
    ) -> EdgeListField:
        """Return the whole graph with dense features, in copies that the module may change."""
        self.forget_graph()
        require_memory(
            4 * np.prod(features.shape, dtype=float) + _BYTES_PER_EDGE * graph.adjacency.nnz,
            "A torch module's dense features and edge list",
            "This library's own networks keep both sparse.",
        )
        edges = graph.adjacency.tocoo(copy=True)
        is_weighted = self.use_weights and (edges.data != 1).any()
        return EdgeListField(
            as_tensor(features.toarray() if sp.issparse(features) else features.copy(), device),
            [],
            np.arange(graph.n_nodes),
            as_tensor(np.vstack(edges.coords).astype(np.int64), device),
            as_tensor(edges.data, device) if is_weighted else None,
            slice(None) if nodes is None else as_tensor(nodes, device),
            partial(self.field, nodes, graph, features, device),
        )

    def forget_graph(self) -> None:
        """Empty the caches of PyG layers with `cached=True`, which would ignore a new graph."""
        for layer in self.module.modules():
            for name in ("_cached_edge_index", "_cached_adj_t", "_cached_x", "_cached_h"):
                if hasattr(layer, name):
                    setattr(layer, name, None)

    def forward(self, field: Any, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes. Dropout is up to the module."""
        field = field.intact()
        logits = _call(self.module, field.features, field.edge_index, field.edge_weight)
        expected = len(field.features), self.n_classes
        if not isinstance(logits, torch.Tensor) or logits.shape != expected:
            raise ValueError(
                f"module must return one logit per node and class, of shape {expected}, "
                f"got {_describe(logits)}."
            )
        if torch.is_grad_enabled() and self.training and not logits.requires_grad:
            raise ValueError("module's output has no gradient. Does forward detach it?")
        return logits[field.outputs].float()

    def embed(self, field: Any) -> torch.Tensor:
        """Return the result of the module's own `embed` method, or else its logits."""
        embed: Any = getattr(self.module, "embed", None)
        if not callable(embed) or isinstance(embed, torch.nn.Module):
            return super().embed(field)
        states = _call(embed, field.features, field.edge_index, field.edge_weight)
        if not isinstance(states, torch.Tensor) or states.shape[:-1] != (len(field.features),):
            raise ValueError(
                f"module.embed must return one row for each of the {len(field.features)} nodes, "
                f"got {_describe(states)}."
            )
        return states


def count_hops(module: torch.nn.Module) -> int:
    """Return the hops of the PyTorch Geometric layers in `module`, were each to run once."""
    layers = [layer for layer in module.modules() if hasattr(layer, "message_and_aggregate")]
    return sum(getattr(layer, "K", 1) for layer in layers)


def _describe(result: Any) -> Any:
    return tuple(result.shape) if isinstance(result, torch.Tensor) else type(result)


def _call(
    function: Callable[..., Any],
    x: torch.Tensor,
    edge_index: torch.Tensor,
    edge_weight: torch.Tensor | None = None,
) -> Any:
    weights = {} if edge_weight is None else {"edge_weight": edge_weight}
    try:
        return function(x, edge_index, **weights)
    except (TypeError, RuntimeError) as error:
        if weights and "edge_weight" in str(error):
            advice = (
                "The graph has edge weights, but module does not take edge_weight=. Add that "
                "argument, or pass use_weights=False to ignore them."
            )
        elif any(word in str(error) for word in ("argument", "shapes", "dtype")):
            advice = (
                f"module(x, edge_index) failed on an x of {x.shape[1]} float32 columns: {error}"
            )
        else:
            raise
        raise ValueError(advice) from error
