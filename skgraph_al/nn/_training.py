"""The one training loop."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
import torch

from skgraph_al._memory import keep_freed_memory
from skgraph_al._progress import progress
from skgraph_al.nn._adam import Adam
from skgraph_al.nn._batches import Epoch, Fields
from skgraph_al.nn._loss import SoftLabelLoss
from skgraph_al.nn._network import GraphNetwork
from skgraph_al.nn._random import Dropout
from skgraph_al.nn._validation import BestEpoch


def train(
    network: GraphNetwork,
    fields: Fields,
    loss: SoftLabelLoss,
    dropout: Dropout,
    *,
    learning_rate: float,
    weight_decay: float,
    max_iter: int,
    tol: float | None,
    window: int,
    gain: float = 1.0,
    best_epoch: BestEpoch | None = None,
    verbose: bool | None = None,
) -> np.ndarray:
    """Train `network` in place by Adam and return the loss of each epoch.

    Training stops when the mean loss of a `window` of epochs is not `tol` below that of the one
    before. The network keeps its mean weights over the last window, which evens out the noise of
    dropout. With `best_epoch`, that decides when to stop and which weights to keep instead.
    The first parameter moves as it would if the features that it reads were `gain` times larger.
    """
    keep_freed_memory()
    descent = Descent(network.train(), dropout, learning_rate, weight_decay, gain, best_epoch)
    epochs, curve = fields.epochs(loss, max_iter), []
    with progress(total=max_iter, unit="epoch", verbose=verbose) as bar, threads(fields.is_small):
        for numbers in np.array_split(1 + np.arange(max_iter), -(-max_iter // window)):
            may_be_last = tol is not None or numbers[-1] == max_iter
            losses = descent.run(_counted(islice(epochs, len(numbers)), bar), may_be_last)
            curve.append(losses.cpu().numpy())
            if not np.isfinite(curve[-1]).all():
                raise ValueError(
                    "Training diverged: the loss is not finite. Lower learning_rate, or leave "
                    'scale_features at "auto".'
                )
            if (
                tol is not None
                and numbers[-1] >= fields.epochs_per_pass(max_iter)
                and (
                    best_epoch.is_long_past
                    if best_epoch is not None
                    else len(curve) > 1 and curve[-2].mean() - curve[-1].mean() < tol
                )
            ):
                break
    descent.finish()
    return np.concatenate(curve)


class Descent:
    """Runs of epochs that read nothing back from the device, so a GPU never has to wait."""

    def __init__(
        self,
        network: GraphNetwork,
        dropout: Dropout,
        learning_rate: float,
        weight_decay: float,
        gain: float,
        best_epoch: BestEpoch | None,
    ) -> None:
        self._network, self._dropout, self._best_epoch = network, dropout, best_epoch
        self._parameters = tuple(p for p in network.parameters() if p.requires_grad)
        self._weights = [parameter.detach() for parameter in self._parameters]
        self._one = torch.ones((), dtype=torch.float32, device=self._weights[0].device)
        groups = [(slice(1), gain), (slice(1, None), 1)] if gain != 1 else [(slice(None), 1)]
        self._optimizers = [
            (part, Adam(self._weights[part], learning_rate * factor, weight_decay / factor**2))
            for part, factor in groups
            if self._weights[part]
        ]

    def run(self, epochs: Iterable[Epoch], may_be_last: bool = True) -> torch.Tensor:
        """Train for `epochs`, and return the mean loss of each."""
        self._totals = [torch.zeros_like(weight) for weight in self._weights if may_be_last]
        self._n_steps = 0
        losses, offsets, n_epochs = [], [], 0
        for epoch in epochs:
            for field, loss in epoch:
                losses.append(self._step(loss(self._network(field, self._dropout))))
                offsets.append(loss.offset)
            if self._best_epoch is not None:
                self._best_epoch.observe()
            n_epochs += 1
        return (torch.stack(losses) - torch.stack(offsets)).view(n_epochs, -1).mean(dim=1)

    def finish(self) -> None:
        """Leave the network with its best weights, or else its mean ones over the last run."""
        for total, weight in zip(self._totals, self._weights, strict=True):
            weight.copy_(total / self._n_steps)
        if self._best_epoch is not None:
            self._best_epoch.restore()
        self._network.eval()

    def _step(self, loss: torch.Tensor) -> torch.Tensor:
        gradients = self._gradients(loss)
        for part, optimizer in self._optimizers:
            optimizer.step(gradients[part])
        for total, weight in zip(self._totals, self._weights, strict=False):
            total += weight
        self._n_steps += 1
        return loss.detach()

    def _gradients(self, loss: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Return `torch.autograd.grad`, whose argument checks take a tenth of a small step."""
        found = torch.autograd.Variable._execution_engine.run_backward(
            (loss,), (self._one,), False, False, self._parameters, True, accumulate_grad=False
        )
        pairs = zip(found, self._weights, strict=True)
        return tuple(torch.zeros_like(weight) if each is None else each for each, weight in pairs)


@contextmanager
def threads(is_small: bool) -> Iterator[None]:
    """Let torch use one thread for small work, and its usual number otherwise."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1 if is_small else usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def _counted(epochs: Iterable[Epoch], bar: Any) -> Iterator[Epoch]:
    for epoch in epochs:
        yield epoch
        bar.update()
