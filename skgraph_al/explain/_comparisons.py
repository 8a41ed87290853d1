"""Two explainers that fit one node at a time, and so show hindsight bias.

Both know the answer that they must preserve. They can keep it while dropping evidence that the
model used, so use them to compare with `GraphMask`, not to trust a prediction.
"""

from itertools import combinations
from typing import Any

import numpy as np
import torch

from skgraph_al._parameters import check_count, make_generator
from skgraph_al.explain._explanation import Explanation
from skgraph_al.explain._gates import FreeGates
from skgraph_al.explain._masked_graph import MaskedGraph
from skgraph_al.explain._models import ModelOnGraph, freeze, position_of
from skgraph_al.explain._passes import Pass, reaching
from skgraph_al.explain._training import Gates, Settings, train_gates


def erasure_search(
    estimator: Any, node: Any, *, max_messages: int = 16, **graph: Any
) -> Explanation:
    """Return a smallest set of messages that keeps a node's class when the others are zero.

    The search is exact. Of the smallest sets, it takes the one that makes the class likeliest.

    Parameters
    ----------
    estimator, node, **graph
        As for `GraphMask` and its `explain`.
    max_messages : int, default=16
        Refuse a node that more messages reach, since m messages can take 2^m forward passes.
    """
    check_count("max_messages", max_messages)
    model, position, run = _one_node(estimator, node, graph)
    sizes = [len(layer.slots) for layer in run.layers]
    n_messages, baselines = sum(sizes), run.zero_baselines()
    if n_messages > max_messages:
        raise ValueError(
            f"{n_messages} messages reach node {node!r}, so the search could take 2^{n_messages} "
            f"forward passes. The limit is max_messages={max_messages}; raise it, or use GraphMask."
        )

    def keep(chosen: Any) -> list[np.ndarray]:
        return np.split(np.isin(np.arange(n_messages), chosen), np.cumsum(sizes)[:-1])

    label = int(run.logits.argmax())
    best: Any = range(n_messages)
    for size in range(n_messages):
        subsets = list(combinations(range(n_messages), size))
        logits = torch.cat([run.keeping(keep(subset), baselines) for subset in subsets])
        if (agrees := logits.argmax(dim=1) == label).any():
            support = logits.log_softmax(dim=1)[:, label].where(agrees, -torch.inf)
            best = subsets[int(support.argmax())]
            break
    return _explain(model, position, run, keep(best), baselines)


@torch.inference_mode(False)
@torch.enable_grad()
def non_amortized_mask(
    estimator: Any,
    node: Any,
    *,
    use_baselines: bool = True,
    tolerance: float = 0.15,
    learning_rate: float = 0.3,
    max_iter: int = 250,
    random_state: Any = None,
    **graph: Any,
) -> Explanation:
    """Explain a node with GraphMask's objective, but a free gate per message, fitted to it alone.

    The node keeps its class, and its probabilities to within `tolerance`.

    Parameters
    ----------
    estimator, node, tolerance, learning_rate, max_iter, random_state, **graph
        As for `GraphMask` and its `explain`.
    use_baselines : bool, default=True
        Learn the baselines too, for this node alone. Otherwise a dropped message becomes zero.
    """
    settings, rng = Settings(tolerance, 1, learning_rate, max_iter), make_generator(random_state)
    model, position, run = _one_node(estimator, node, graph)
    gates = Gates(FreeGates(layer, use_baselines, rng) for layer in run.layers)
    train_gates(gates, run, None, settings, rng)
    return _explain(model, position, run, *gates.decide(run))


def _one_node(estimator: Any, node: Any, graph: dict[str, Any]) -> tuple[ModelOnGraph, int, Pass]:
    model = freeze(estimator).on(**graph)
    position = position_of(node, model.index)
    return model, position, model.start(np.array([position]))


def _explain(
    model: ModelOnGraph,
    position: int,
    run: Pass,
    kept: list[np.ndarray],
    baselines: list[torch.Tensor],
) -> Explanation:
    """Return the explanation for a mask over the messages of one node's pass."""
    every, node = model.whole.edges, np.array([position])
    masks = reaching(every, node, len(model.whole.logits))
    for mask, edges, local, is_kept in zip(masks, every, run.edges, kept, strict=True):
        # Both passes have the same messages, but a receptive field numbers its nodes anew.
        slots = np.flatnonzero(mask)
        in_order = np.lexsort((edges.sources[slots], edges.targets[slots]))
        mask[slots[in_order]] = is_kept[np.lexsort((local.sources, local.targets))]
    return MaskedGraph(model, masks, baselines).explain(model.index.ids(node))
