"""The one training loop."""

from typing import Any

import numpy as np
import torch
from torch.optim.adam import adam
from tqdm.auto import tqdm

from skgraph_al.graph import Graph
from skgraph_al.nn._loss import SoftLabelLoss
from skgraph_al.nn._network import GraphNetwork, ReceptiveField
from skgraph_al.nn._random import Dropout
from skgraph_al.nn._validation import BestEpoch

# Dropout makes one epoch's loss too noisy to judge, so the loop compares means of this many.
WINDOW = 20


def check_device(device: Any) -> torch.device:
    """Return the torch device for a name; "auto" is CUDA where there is one."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        chosen = torch.device(device)
    except (RuntimeError, TypeError) as error:
        raise ValueError(f'device must be "cpu", "cuda" or "auto", got {device!r}.') from error
    if chosen.type not in ("cpu", "cuda") or (
        chosen.type == "cuda" and (chosen.index or 0) >= torch.cuda.device_count()
    ):
        raise ValueError(f'device={device!r} is not available here. Use "cpu" or "auto".')
    return chosen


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
    with tqdm(total=max_iter, unit="epoch", leave=False, disable=not verbose) as progress:
        for epochs in np.array_split(np.arange(max_iter), -(-max_iter // WINDOW)):
            losses = []
            totals = [torch.zeros_like(parameter) for parameter in parameters]
            for _ in epochs:
                value = loss(network(field, dropout))
                gradients = torch.autograd.grad(value, parameters, materialize_grads=True)
                with torch.no_grad():
                    optimizer.step(gradients)
                    for total, parameter in zip(totals, parameters, strict=True):
                        total += parameter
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
    with torch.no_grad():
        for total, parameter in zip(totals, parameters, strict=True):
            parameter.copy_(total / len(epochs))
    if best_epoch is not None:
        best_epoch.restore(network)
    network.eval()
    return np.concatenate(curve)


def predict_logits(network: GraphNetwork, graph: Graph, features: Any) -> np.ndarray:
    """Return the logits of all nodes, computed on the device that holds `network`."""
    with torch.no_grad():
        return network(whole_field(network, graph, features), Dropout()).cpu().numpy()


def embed_nodes(network: GraphNetwork, graph: Graph, features: Any) -> np.ndarray:
    """Return the embeddings of all nodes, computed on the device that holds `network`."""
    with torch.no_grad():
        return network.embed(whole_field(network, graph, features)).cpu().numpy()


def whole_field(network: GraphNetwork, graph: Graph, features: Any) -> ReceptiveField:
    """Return the field of all nodes, on the device that holds `network`."""
    return network.field(None, graph, features, next(network.parameters()).device)


class Adam:
    """torch's fused Adam step. Its optimiser class takes seconds to import its compiler."""

    def __init__(self, parameters: list[torch.Tensor], rate: float, weight_decay: float) -> None:
        self._parameters, self._rate, self._weight_decay = parameters, rate, weight_decay
        self._means = [torch.zeros_like(p) for p in parameters]
        self._squares = [torch.zeros_like(p) for p in parameters]
        self._steps = [p.new_zeros(()) for p in parameters]

    def step(self, gradients: tuple[torch.Tensor, ...]) -> None:
        """Move the parameters. Call it with gradients switched off."""
        adam(
            self._parameters,
            # The fused kernel reads memory in order, whatever a tensor's strides say.
            [gradient.contiguous() for gradient in gradients],
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self._rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )
