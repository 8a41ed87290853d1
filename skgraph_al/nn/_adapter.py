"""Run a user's own torch module on the shared training loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al.graph import Graph
from skgraph_al.nn._network import GraphNetwork, ReceptiveField
from skgraph_al.nn._random import Dropout
from skgraph_al.nn._sparse import as_tensor


@dataclass(frozen=True)
class EdgeListField(ReceptiveField):
    """The whole graph as PyTorch Geometric holds it, and the rows of the output that are wanted.

    A module may normalise by degree or over all nodes, so no smaller part is safe.
    """

    features: torch.Tensor
    edge_index: torch.Tensor
    edge_weight: torch.Tensor | None
    outputs: torch.Tensor | slice


class ModuleAdapter(GraphNetwork):
    """A module that is called as `module(x, edge_index)` and returns logits for all nodes.

    With `use_weights`, a graph whose weights are not all 1 also passes `edge_weight=`.
    """

    def __init__(self, module: torch.nn.Module, n_classes: int, use_weights: bool) -> None:
        super().__init__()
        self.module, self.n_classes, self.use_weights = module, n_classes, use_weights

    def prepare(self, n_features: int) -> None:
        """Give lazy layers their shapes, and refuse a module that has nothing to train."""
        if any(map(torch.nn.parameter.is_lazy, self.parameters())):
            edges = torch.tensor([[0, 1], [1, 0]])
            with torch.no_grad():
                self.module.cpu().eval()(torch.zeros(2, n_features), edges)
        if not any(parameter.requires_grad for parameter in self.parameters()):
            raise ValueError("module has no parameter to train.")

    def field(
        self, nodes: np.ndarray | None, graph: Graph, features: Any, device: torch.device
    ) -> EdgeListField:
        """Return the whole graph with dense features, in copies that the module may change."""
        self.forget_graph()
        edges = graph.adjacency.tocoo(copy=True)
        is_weighted = self.use_weights and (edges.data != 1).any()
        return EdgeListField(
            as_tensor(features.toarray() if sp.issparse(features) else features.copy(), device),
            [],
            as_tensor(np.vstack(edges.coords).astype(np.int64), device),
            as_tensor(edges.data, device) if is_weighted else None,
            slice(None) if nodes is None else as_tensor(nodes, device),
        )

    def forget_graph(self) -> None:
        """Empty the caches of PyG layers with `cached=True`, which would ignore a new graph."""
        for layer in self.module.modules():
            for name in ("_cached_edge_index", "_cached_adj_t", "_cached_x", "_cached_h"):
                if hasattr(layer, name):
                    setattr(layer, name, None)

    def forward(self, field: Any, dropout: Dropout) -> torch.Tensor:
        """Return the logits of the field's output nodes. Dropout is up to the module."""
        logits = _call(self.module, field)
        expected = len(field.features), self.n_classes
        if not isinstance(logits, torch.Tensor) or logits.shape != expected:
            found = tuple(logits.shape) if isinstance(logits, torch.Tensor) else type(logits)
            raise ValueError(
                f"module must return one logit per node and class, of shape {expected}, "
                f"got {found}."
            )
        return logits[field.outputs]

    def embed(self, field: Any) -> torch.Tensor:
        """Return the result of the module's own `embed` method, or else its logits."""
        embed: Any = getattr(self.module, "embed", None)
        is_method = callable(embed) and not isinstance(embed, torch.nn.Module)
        return _call(embed, field) if is_method else super().embed(field)


def count_hops(module: torch.nn.Module) -> int:
    """Return the hops of the PyTorch Geometric layers in `module`, were each to run once."""
    layers = [layer for layer in module.modules() if hasattr(layer, "message_and_aggregate")]
    return sum(getattr(layer, "K", 1) for layer in layers)


def _call(function: Callable[..., Any], field: EdgeListField) -> Any:
    weights = {} if field.edge_weight is None else {"edge_weight": field.edge_weight}
    try:
        return function(field.features, field.edge_index, **weights)
    except (TypeError, RuntimeError) as error:
        if weights and "edge_weight" in str(error):
            advice = (
                "The graph has edge weights, but module does not take edge_weight=. Add that "
                "argument, or pass use_weights=False to ignore them."
            )
        elif any(word in str(error) for word in ("argument", "shapes", "dtype")):
            advice = (
                f"module(x, edge_index) failed on an x of {field.features.shape[1]} float32 "
                f"columns: {error}"
            )
        else:
            raise
        raise ValueError(advice) from error
