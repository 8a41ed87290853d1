"""The softmax over each node's incoming edges, which turns scores into attention."""

from typing import Any

import torch

from skgraph_al.nn._sparse import SparseMatrix, SparsePattern


def edge_softmax(operator: SparseMatrix, scores: torch.Tensor) -> torch.Tensor:
    """Return w_ij exp(score_ij), scaled to sum to 1 in each row, where w is the operator.

    So an edge of weight 2 counts as two edges. `scores` has shape (n_values,) or
    (n_heads, n_values).
    """
    pattern = operator.pattern if scores.ndim == 1 else operator.pattern.per_head(len(scores))
    weighted = (scores + operator.values.log()).reshape(-1)
    return _RowSoftmax.apply(weighted, pattern).view_as(scores)


def _over_rows(reduction: str, values: torch.Tensor, pattern: SparsePattern) -> torch.Tensor:
    """Return, at each value's place, the "sum" or "max" of its row."""
    totals = torch.segment_reduce(values, reduction, offsets=pattern.by_row[1], unsafe=True)
    return totals.index_select(0, pattern.rows)


class _RowSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: torch.Tensor, pattern: SparsePattern) -> torch.Tensor:
        shares = (scores - _over_rows("max", scores, pattern)).exp_()
        shares /= _over_rows("sum", shares, pattern)
        ctx.pattern = pattern
        ctx.save_for_backward(shares)
        return shares

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        (shares,) = ctx.saved_tensors
        weighted = shares * gradients[0]
        return weighted.addcmul_(shares, _over_rows("sum", weighted, ctx.pattern), value=-1), None
