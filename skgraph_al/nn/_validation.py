"""Choose the epoch by the accuracy on held-out nodes."""

import math

import torch

from skgraph_al.nn._field import ReceptiveField
from skgraph_al.nn._network import GraphNetwork
from skgraph_al.nn._random import Dropout

PATIENCE = 100


class BestEpoch:
    """Remember the weights of the best accuracy on a field's nodes; the lower loss wins a tie.

    Parameters
    ----------
    network : GraphNetwork
    field : ReceptiveField
    distributions : Tensor of shape (n_outputs, n_classes)
        The labels of the field's output nodes.
    """

    def __init__(
        self, network: GraphNetwork, field: ReceptiveField, distributions: torch.Tensor
    ) -> None:
        self._network, self._field, self._distributions = network, field, distributions
        self._score = distributions.new_full((2,), -math.inf)
        self._epochs_since = distributions.new_zeros(())
        self._weights = {name: each.clone() for name, each in self._tensors().items()}

    def observe(self) -> None:
        """Score the network as it stands after an epoch, without reading from its device."""
        with torch.no_grad():
            logits = self._network.eval()(self._field, Dropout())
        self._network.train()
        hits = self._distributions.gather(1, logits.argmax(dim=1, keepdim=True)).sum()
        fit = (logits.T.log_softmax(dim=0) * self._distributions.T).sum()
        best_hits, best_fit = self._score
        is_best = (hits > best_hits) | ((hits == best_hits) & (fit > best_fit))
        self._score = torch.where(is_best, torch.stack([hits, fit]), self._score)
        self._epochs_since = (self._epochs_since + 1) * ~is_best
        for name, each in self._tensors().items():
            self._weights[name] = torch.where(is_best, each, self._weights[name])

    @property
    def is_long_past(self) -> bool:
        """Whether `PATIENCE` epochs have brought nothing better."""
        return bool(self._epochs_since >= PATIENCE)

    def restore(self) -> None:
        """Give the network its best weights back."""
        self._network.load_state_dict(self._weights, strict=False)

    def _tensors(self) -> dict[str, torch.Tensor]:
        # A user's module may also hold state that has no weights in it.
        state = self._network.state_dict().items()
        return {name: x for name, x in state if torch.is_tensor(x) and x.layout == torch.strided}
