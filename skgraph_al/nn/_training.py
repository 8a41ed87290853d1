"""The one training loop."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from skgraph_al.graph import Graph
from skgraph_al.nn._adam import Adam
from skgraph_al.nn._loss import SoftLabelLoss
from skgraph_al.nn._network import GraphNetwork, ReceptiveField
from skgraph_al.nn._random import Dropout
from skgraph_al.nn._sparse import SparseMatrix
from skgraph_al.nn._validation import BestEpoch

# Dropout makes one epoch's loss too noisy to judge, so the loop compares means of this many.
WINDOW = 20
_SMALL_FIELD = 200_000


def train(
    network: GraphNetwork,
    field: ReceptiveField,
    loss: SoftLabelLoss,
    dropout: Dropout,
    *,
    learning_rate: float,
    weight_decay: float,
    max_iter: int,
    tol: float | None,
    best_epoch: BestEpoch | None = None,
    verbose: bool = False,
) -> np.ndarray:
    """Train `network` in place by full-batch Adam and return the loss of each epoch.

    Training stops when a window's mean loss is not `tol` below that of the window before. The
    network keeps its mean weights over the last window, which evens out the noise of dropout.
    With `best_epoch`, that decides when to stop and which weights to keep instead.
    """
    network.train()
    parameters: list[torch.Tensor] = [p for p in network.parameters() if p.requires_grad]
    optimizer = Adam(parameters, learning_rate, weight_decay)
    curve: list[np.ndarray] = []
    weights = [parameter.detach() for parameter in parameters]
    progress = tqdm(total=max_iter, unit="epoch", leave=False, disable=not verbose)
    with progress, _threads_for(field):
        for epochs in np.array_split(np.arange(max_iter), -(-max_iter // WINDOW)):
            losses = []
            may_be_last = epochs[-1] == max_iter - 1 or (tol is not None and len(curve) > 0)
            totals = [torch.zeros_like(p) for p in parameters] if may_be_last else []
            for _ in epochs:
                value = loss(network(field, dropout))
                optimizer.step(torch.autograd.grad(value, parameters, materialize_grads=True))
                for total, weight in zip(totals, weights, strict=False):
                    total += weight
                losses.append(value.detach())
                if best_epoch is not None:
                    best_epoch.observe(network)
            curve.append(torch.stack(losses).cpu().numpy() - loss.offset)
            progress.update(len(epochs))
            if not np.isfinite(curve[-1]).all():
                raise ValueError(
                    "Training diverged: the loss is not finite. Lower learning_rate, or leave "
                    'scale_features at "auto".'
                )
            if tol is not None and (
                best_epoch.is_long_past
                if best_epoch is not None
                else len(curve) > 1 and curve[-2].mean() - curve[-1].mean() < tol
            ):
                break
    for total, weight in zip(totals, weights, strict=False):
        weight.copy_(total / len(epochs))
    if best_epoch is not None:
        best_epoch.restore(network)
    network.eval()
    return np.concatenate(curve)


def predict_logits(network: GraphNetwork, graph: Graph, features: Any) -> np.ndarray:
    """Return the logits of all nodes, computed on the device that holds `network`."""
    field = whole_field(network, graph, features)
    with torch.no_grad(), _threads_for(field):
        return network(field, Dropout()).cpu().numpy()


def embed_nodes(network: GraphNetwork, graph: Graph, features: Any) -> np.ndarray:
    """Return the embeddings of all nodes, computed on the device that holds `network`."""
    with torch.no_grad():
        return network.embed(whole_field(network, graph, features)).cpu().numpy()


def whole_field(network: GraphNetwork, graph: Graph, features: Any) -> ReceptiveField:
    """Return the field of all nodes, on the device that holds `network`."""
    return network.field(None, graph, features, next(network.parameters()).device)


@contextmanager
def _threads_for(field: ReceptiveField) -> Iterator[None]:
    """Use one thread on a small field, where waking a second takes longer than its work."""
    parts = field.features, *field.operators
    size = sum((each.values if isinstance(each, SparseMatrix) else each).numel() for each in parts)
    usual = torch.get_num_threads()
    torch.set_num_threads(1 if size < _SMALL_FIELD else usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
