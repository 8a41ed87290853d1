"""What GPA's policy sees of each node, and the network that scores it.

Arrays have nodes on the first axis and parallel episodes on the second.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from skgraph_al.graph import Graph

LAYER_SIZES = (5, 8, 8, 1)
_HIGH_DEGREE = 20
# Keeps logarithms finite, and rounding noise from being scaled up to a divergence of 1.
_TINY = 1e-5


def node_states(graph: Graph, probabilities: np.ndarray, is_settled: np.ndarray) -> np.ndarray:
    """Return five numbers from 0 to 1 per node and episode.

    They are the entropy, the degree, the mean divergence KL(node ‖ neighbour), its reverse, and
    whether the node is settled.
    """
    mean = graph.derived("neighbour_mean", lambda: _neighbour_mean(graph))
    degrees = np.diff(mean.indptr)[:, None]
    logs = np.log(np.maximum(probabilities, _TINY))
    own = _dot(probabilities, logs)
    # Means over neighbours are linear, so no array with a row per edge is needed.
    outward = own * (degrees > 0) - _dot(probabilities, _gather(mean, logs))
    inward = mean @ own - _dot(_gather(mean, probabilities), logs)
    columns = np.broadcast_arrays(
        -own / np.log(probabilities.shape[-1]),
        np.minimum(degrees / _HIGH_DEGREE, 1),
        *(np.maximum(each, 0) / np.maximum(each.max(axis=0), _TINY) for each in (outward, inward)),
        is_settled,
    )
    return np.stack(columns, axis=-1, dtype=np.float32)


def policy_scores(policy: Sequence[Any], operator: Any, states: Any) -> Any:
    """Return a score per node and episode: two graph convolutions and a linear layer.

    `policy` holds each layer's weights and bias in turn. The same code runs on NumPy arrays in
    use, and on torch tensors in training.
    """
    for weights, bias in (policy[0:2], policy[2:4]):
        states = (_apply(weights, _gather(operator, states)) + bias).clip(min=0)
    return _apply(policy[4], states)[..., 0]


def _gather(operator: Any, values: Any) -> Any:
    return (operator @ values.reshape(len(values), -1)).reshape(values.shape)


def _apply(weights: Any, values: Any) -> Any:
    # One product of matrices; NumPy would make a small one for each node.
    return (values.reshape(-1, len(weights)) @ weights).reshape(*values.shape[:-1], -1)


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("nec,nec->ne", left, right)


def _neighbour_mean(graph: Graph) -> sp.csr_array:
    return sp.csr_array(normalize(graph.adjacency, "l1"))
