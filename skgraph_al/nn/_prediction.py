"""Run a trained network on the whole graph. This is always exact."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from skgraph_al.graph import Graph
from skgraph_al.nn._field import ReceptiveField
from skgraph_al.nn._network import GraphNetwork
from skgraph_al.nn._random import Dropout
from skgraph_al.nn._training import threads


def predict_probabilities(
    network: GraphNetwork, graph: Graph, features: Any, device: torch.device
) -> np.ndarray:
    """Return the class probabilities of all nodes, in float32."""
    return _run(
        lambda placed, field: placed(field, Dropout()).softmax(dim=1),
        *(network, graph, features, device),
    )


def embed_nodes(
    network: GraphNetwork, graph: Graph, features: Any, device: torch.device
) -> np.ndarray:
    """Return the embeddings of all nodes."""
    return _run(type(network).embed, network, graph, features, device)


def placed_on(device: torch.device, module: Any) -> Any:
    """Return `module`, which is on the CPU, or a copy of it on another `device`."""
    return module if device.type == "cpu" else copy.deepcopy(module).to(device)


def _run(
    compute: Callable[[Any, ReceptiveField], torch.Tensor],
    network: GraphNetwork,
    graph: Graph,
    features: Any,
    device: torch.device,
) -> np.ndarray:
    field = network.field(None, graph, features, device)
    with torch.no_grad(), threads(field.is_small):
        return compute(placed_on(device, network), field).cpu().numpy()
