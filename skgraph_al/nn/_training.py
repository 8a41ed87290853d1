"""The one training loop."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np
import torch

from skgraph_al._progress import progress
from skgraph_al.nn._adam import Adam
from skgraph_al.nn._batches import Step
from skgraph_al.nn._field import ReceptiveField
from skgraph_al.nn._network import GraphNetwork
from skgraph_al.nn._random import Dropout
from skgraph_al.nn._validation import BestEpoch

_SMALL_FIELD = 200_000


def train(
    network: GraphNetwork,
    steps: Iterator[Step],
    dropout: Dropout,
    *,
    learning_rate: float,
    weight_decay: float,
    max_iter: int,
    tol: float | None,
    window: int,
    min_iter: int = 1,
    best_epoch: BestEpoch | None = None,
    verbose: bool | None = None,
) -> np.ndarray:
    """Train `network` in place by Adam, an epoch for each of `steps`, and return their losses.

    After `min_iter` epochs, training stops when a window's mean loss is not `tol` below that of
    the window before. The network keeps its mean weights over the last window, which evens out the
    noise of dropout. With `best_epoch`, that decides when to stop and which weights to keep.
    """
    descent = Descent(network.train(), dropout, learning_rate, weight_decay, best_epoch)
    first, curve, n_done = next(steps), [], 0
    steps = chain([first], steps)
    with progress(total=max_iter, unit="epoch", verbose=verbose) as bar, threads_for(first[0]):
        for epochs in np.array_split(np.arange(max_iter), -(-max_iter // window)):
            losses = descent.run(_counted(islice(steps, len(epochs)), bar))
            curve.append(losses.cpu().numpy())
            n_done += len(epochs)
            if not np.isfinite(curve[-1]).all():
                raise ValueError(
                    "Training diverged: the loss is not finite. Lower learning_rate, or leave "
                    'scale_features at "auto".'
                )
            if (
                tol is not None
                and n_done >= min_iter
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
        best_epoch: BestEpoch | None,
    ) -> None:
        self._network, self._dropout, self._best_epoch = network, dropout, best_epoch
        self._parameters: list[torch.Tensor] = [p for p in network.parameters() if p.requires_grad]
        self._weights = [parameter.detach() for parameter in self._parameters]
        self._optimizer = Adam(self._parameters, learning_rate, weight_decay)

    def run(self, steps: Iterable[Step]) -> torch.Tensor:
        """Take the steps, and return the loss before each."""
        losses, offsets = [], []
        self._totals = [torch.zeros_like(weight) for weight in self._weights]
        for field, loss in steps:
            value = loss(self._network(field, self._dropout))
            self._optimizer.step(
                torch.autograd.grad(value, self._parameters, materialize_grads=True)
            )
            for total, weight in zip(self._totals, self._weights, strict=True):
                total += weight
            losses.append(value.detach())
            offsets.append(loss.offset)
            if self._best_epoch is not None:
                self._best_epoch.observe()
        self._n_steps = len(losses)
        return torch.stack(losses) - torch.stack(offsets)

    def finish(self) -> None:
        """Leave the network with its best weights, or else its mean ones over the last run."""
        for total, weight in zip(self._totals, self._weights, strict=True):
            weight.copy_(total / self._n_steps)
        if self._best_epoch is not None:
            self._best_epoch.restore()
        self._network.eval()


@contextmanager
def threads_for(field: ReceptiveField) -> Iterator[None]:
    """Use one thread on a small field, where waking a second takes longer than its work."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1 if field.size < _SMALL_FIELD else usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def _counted(steps: Iterable[Step], bar: Any) -> Iterator[Step]:
    for step in steps:
        yield step
        bar.update()
