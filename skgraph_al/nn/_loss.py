"""One loss for hard labels, soft labels and candidate sets."""

import copy

import numpy as np
import torch
from scipy.special import entr


class SoftLabelLoss:
    """The weighted mean over nodes of KL(target ‖ p), or of −log Σ_candidates p for a set.

    Parameters
    ----------
    distributions : ndarray of shape (n_nodes, n_classes)
        For a set, the likelihood of each class: 1 for a candidate, and 0 or little for the rest.
    is_set : ndarray of bool, shape (n_nodes,)
    weights : ndarray of shape (n_nodes,)
    device : torch.device

    Attributes
    ----------
    offset : Tensor
        The entropy of the soft labels: the gap between cross-entropy and KL divergence.
    """

    def __init__(
        self,
        distributions: np.ndarray,
        is_set: np.ndarray,
        weights: np.ndarray,
        device: torch.device,
    ) -> None:
        self._labels, self._device = (distributions, is_set, weights / weights.sum()), device
        self._set_up(*self._labels)

    def of_batch(self, rows: np.ndarray, n_batches: int) -> "SoftLabelLoss":
        """Return the loss of one of `n_batches` parts of the nodes. Their mean is the whole."""
        (distributions, is_set, weights), part = self._labels, copy.copy(self)
        part._set_up(distributions[rows], is_set[rows], n_batches * weights[rows])
        return part

    def __call__(self, logits: torch.Tensor) -> torch.Tensor:
        """Return the loss plus the constant `offset`, which would cost a step to subtract."""
        log_probabilities = logits.T.log_softmax(dim=0)
        loss = log_probabilities.view(-1).dot(self._targets)
        if len(self._sets):
            allowed = log_probabilities.index_select(1, self._sets) + self._set_masks
            loss = loss - allowed.logsumexp(dim=0).dot(self._set_weights)
        return loss

    def _set_up(self, distributions: np.ndarray, is_set: np.ndarray, weights: np.ndarray) -> None:
        def tensor(values: np.ndarray) -> torch.Tensor:
            return torch.tensor(values, dtype=torch.float32, device=self._device)

        distribution_weights = np.where(is_set, 0, weights)
        self.offset = tensor(distribution_weights @ entr(distributions).sum(axis=1))
        # Classes run along the first axis, where torch's softmax over few classes is vectorised.
        self._targets = tensor(-distributions.T * distribution_weights).reshape(-1)
        self._sets = torch.tensor(np.flatnonzero(is_set), device=self._device)
        self._set_weights = tensor(weights[is_set])
        self._set_masks = tensor(distributions[is_set].T).log()
