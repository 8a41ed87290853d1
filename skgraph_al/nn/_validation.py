"""Choose the epoch by the accuracy on held-out nodes."""

import math

import torch

from skgraph_al.nn._network import GraphNetwork, ReceptiveField
from skgraph_al.nn._random import Dropout

PATIENCE = 100


class BestEpoch:
    """Remember the weights of the best accuracy on a field's nodes; the lower loss wins a tie.

    Parameters
    ----------
    field : ReceptiveField
    distributions : Tensor of shape (n_outputs, n_classes)
        The labels of the field's output nodes.
    """

    def __init__(self, field: ReceptiveField, distributions: torch.Tensor) -> None:
        self._field, self._distributions = field, distributions
        self._best = -math.inf, -math.inf
        self._weights: dict[str, torch.Tensor] = {}
        self._epochs_since = 0

    def observe(self, network: GraphNetwork) -> None:
        """Score the network as it stands after an epoch."""
        with torch.no_grad():
            logits = network.eval()(self._field, Dropout())
        network.train()
        hits = self._distributions.gather(1, logits.argmax(dim=1, keepdim=True)).sum()
        score = float(hits), float((logits.T.log_softmax(dim=0) * self._distributions.T).sum())
        self._epochs_since += 1
        if score > self._best:
            self._best, self._epochs_since = score, 0
            self._weights = {name: each.clone() for name, each in network.state_dict().items()}

    @property
    def is_long_past(self) -> bool:
        """Whether `PATIENCE` epochs have brought nothing better."""
        return self._epochs_since >= PATIENCE

    def restore(self, network: GraphNetwork) -> None:
        """Give the network its best weights back."""
        network.load_state_dict(self._weights)
