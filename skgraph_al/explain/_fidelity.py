"""How far a masked model's logits are from the original ones."""

from typing import NamedTuple

import torch


class Change(NamedTuple):
    """The mean KL divergence in nats, and the share of nodes that keep their class."""

    divergence: float
    agreement: float

    @classmethod
    def between(cls, original: torch.Tensor, masked: torch.Tensor) -> "Change":
        """Compare two tensors of logits, of shape (n_nodes, n_classes)."""
        n_same = int((original.argmax(dim=1) == masked.argmax(dim=1)).sum())
        return cls(divergence(original, masked).item(), n_same / len(original))


def divergence(original: torch.Tensor, masked: torch.Tensor) -> torch.Tensor:
    """Return the mean of KL(original ‖ masked)."""
    # Classes run along the first axis, where torch's softmax over few classes is vectorised.
    before, after = original.T.log_softmax(dim=0), masked.T.log_softmax(dim=0)
    return (before.exp() * (before - after)).sum() / len(original)


def lead_shift(original: torch.Tensor, masked: torch.Tensor) -> torch.Tensor:
    """Return the mean squared relative change in the predicted class's lead over the next.

    A small divergence flips a close call, and this weighs those most. A gain costs as much as a
    loss, so nothing is won by hiding the evidence against a prediction. Logits that only shrink
    flip nothing, so each node's are first divided by their length plus half the median length.
    """
    winners = original.argmax(dim=1, keepdim=True)
    slack = _lengths(original).median() / 2 + 1e-6
    before, after = (_lead(each, winners) / (_lengths(each) + slack) for each in (original, masked))
    floor = before.median() / 5 + 1e-6
    return ((after - before) / (before + floor)).square().mean()


def _lead(logits: torch.Tensor, winners: torch.Tensor) -> torch.Tensor:
    rivals = logits.detach().scatter(1, winners, -torch.inf).argmax(dim=1, keepdim=True)
    return logits.gather(1, winners) - logits.gather(1, rivals)


def _lengths(logits: torch.Tensor) -> torch.Tensor:
    return (logits - logits.mean(dim=1, keepdim=True)).norm(dim=1, keepdim=True)
