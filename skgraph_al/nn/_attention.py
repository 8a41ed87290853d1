"""What attention layers share: the softmax over each node's incoming edges, and the sum."""

from collections.abc import Callable

import torch

from skgraph_al.nn._pattern import SparsePattern
from skgraph_al.nn._sparse import SparseMatrix


def attend(
    operator: SparseMatrix,
    attention: Callable[[SparseMatrix], torch.Tensor],
    states: torch.Tensor,
    n_heads: int = 1,
) -> torch.Tensor:
    """Return the sum of `states` under `attention`, which gives the values for a block of rows."""
    parts = [block.with_values(attention(block)) @ states for block in operator.blocks(n_heads)]
    return parts[0] if len(parts) == 1 else torch.cat(parts)


def row_softmax(
    pattern: SparsePattern, scores: torch.Tensor, weights: torch.Tensor
) -> torch.Tensor:
    """Return w exp(score), scaled to sum to 1 in each row, outside autograd.

    So an edge of weight 2 counts as two edges. With several heads, `pattern` is their stack.
    `scores` are overwritten, and the caller keeps exp(score) within float32.
    """
    shares = scores.exp_()
    shares.view(-1, len(weights)).mul_(weights)
    return shares.div_(pattern.over_rows("sum", shares))


def row_softmax_gradient(
    pattern: SparsePattern, shares: torch.Tensor, gradient: torch.Tensor
) -> torch.Tensor:
    """Return the gradient of the scores, from that of the `shares` which `row_softmax` gave."""
    weighted = shares * gradient
    return weighted.addcmul_(shares, pattern.over_rows("sum", weighted), value=-1)
