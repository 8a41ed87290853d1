"""A model on one graph, with a decision about every message."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from scipy.special import softmax

from skgraph_al._parameters import make_generator
from skgraph_al.explain._explanation import Explanation
from skgraph_al.explain._fidelity import Change
from skgraph_al.explain._models import ModelOnGraph, distinct_positions, position_of
from skgraph_al.explain._passes import Edges, reaching


class MaskedGraph:
    """The messages that are kept on one graph, and the model's predictions from them.

    Get one from `GraphMask.masked_` or `GraphMask.mask`. Each direction of an edge is a message
    of its own in each layer. Self-loops are always kept and never counted.
    """

    def __init__(
        self, model: ModelOnGraph, kept: Sequence[np.ndarray], baselines: Sequence[torch.Tensor]
    ) -> None:
        self._model, self._kept, self._baselines = model, list(kept), list(baselines)
        self._edges = model.whole.edges
        self._original, self._masked = model.whole.logits, model.whole.keeping(kept, baselines)
        self._n_nodes = len(self._original)

    def __repr__(self) -> str:
        summary = self.summary()
        return (
            f"MaskedGraph({summary['kept_fraction']:.1%} of {summary['n_messages']} messages kept, "
            f"{summary['agreement']:.1%} of predictions unchanged)"
        )

    def predict_proba(self, nodes: Any = None) -> np.ndarray:
        """Return the class probabilities of some node ids, or of all, from the kept messages."""
        rows = slice(None) if nodes is None else self._model.index.positions(nodes)
        return _probabilities(self._masked, rows)

    def predict(self, nodes: Any = None) -> np.ndarray:
        """Return the likeliest class of each row of `predict_proba`."""
        return self._model.classes[self.predict_proba(nodes).argmax(axis=1)]

    def explain(self, node: Any) -> Explanation:
        """Return the kept messages that reach one node, in time that depends only on its field."""
        index, classes = self._model.index, self._model.classes
        position = position_of(node, index)
        met = self._walk_back(position, self._kept)
        is_kept = np.concatenate([kept[slots] for kept, slots in zip(self._kept, met, strict=True)])
        edges = [edges.take(slots) for edges, slots in zip(self._edges, met, strict=True)]
        table = self._table(edges)
        involved = np.unique(np.concatenate([[position], *(each.sources for each in edges)]))
        return Explanation(
            node=index.ids(np.array([position])).tolist()[0],
            edges=table[is_kept].reset_index(drop=True),
            dropped=table[~is_kept].reset_index(drop=True),
            probabilities=pd.DataFrame(
                {
                    "original": _probabilities(self._original, position),
                    "masked": _probabilities(self._masked, position),
                },
                index=pd.Index(classes, name="class"),
            ),
            predictions=pd.Series(self._predicted(involved), index.ids(involved), name="class"),
            n_layers=len(edges),
            n_messages=sum(map(len, self._walk_back(position, None))),
        )

    @property
    def kept_fraction(self) -> np.ndarray:
        """The share of each layer's messages that is kept; 1 for a layer that has none."""
        return np.array([_share(kept) for kept in self._kept])

    @property
    def messages(self) -> pd.DataFrame:
        """A row per message: `layer`, `source`, `target`, any `type`, and `kept`."""
        return self._table(self._edges).assign(kept=np.concatenate(self._kept))

    @property
    def adjacencies(self) -> list[sp.csr_array]:
        """Each layer's pruned graph. Entry (i, j) is the weight of the kept edge from i to j.

        Rows and columns are in the graph's order. Edges with no known weight count 1 each.
        """
        matrices = []
        for edges, kept in zip(self._edges, self._kept, strict=True):
            ends = edges.sources[kept], edges.targets[kept]
            weights = np.ones(len(ends[0]), dtype=np.float32)
            if self._model.adjacency is not None and len(weights):
                known = self._model.adjacency[ends]
                weights = np.where(known > 0, known, weights)
            matrices.append(sp.csr_array((weights, ends), shape=(self._n_nodes, self._n_nodes)))
        return matrices

    def summary(self, nodes: Any = None) -> dict[str, Any]:
        """Return how sparse and how faithful the mask is for some node ids, or for all.

        Returns
        -------
        dict
            `n_messages` that can reach those nodes, the `kept_fraction` of them, the `agreement`
            of the predicted classes and the mean `divergence`, KL(original ‖ masked) in nats.
        """
        positions = distinct_positions(nodes, self._model)
        reach = reaching(self._edges, positions, self._n_nodes)
        kept = np.concatenate(self._kept)[np.concatenate(reach)]
        rows = torch.tensor(positions)
        change = Change.between(self._original[rows], self._masked[rows])
        return {"n_messages": len(kept), "kept_fraction": _share(kept), **change._asdict()}

    def kept_by_class_pair(self, labels: Any = None) -> pd.DataFrame:
        """Return `n_messages`, `n_kept` and `kept_fraction` by layer and the classes of both ends.

        The classes are the model's predictions, or else `labels`, one per node, in order.
        """
        labels = self._predicted(slice(None)) if labels is None else np.asarray(labels)
        if labels.shape != (self._n_nodes,):
            raise ValueError(
                f"labels must hold one class for each of the {self._n_nodes} nodes, got shape "
                f"{labels.shape}."
            )
        return self._kept_by(
            source_class=np.concatenate([labels[edges.sources] for edges in self._edges]),
            target_class=np.concatenate([labels[edges.targets] for edges in self._edges]),
        )

    def kept_by_edge_type(self) -> pd.DataFrame:
        """Return `n_messages`, `n_kept` and `kept_fraction` by layer and edge type."""
        if all(edges.types is None for edges in self._edges):
            raise ValueError(
                "The edges have no types. A torch module gives them as the fourth argument of gate."
            )
        return self._kept_by(type=self._table(self._edges)["type"].to_numpy())

    def with_kept(self, kept: Any, *, use_baselines: bool = True) -> "MaskedGraph":
        """Return the same model and graph under another mask, with a bool per row of `messages`.

        Without `use_baselines`, a dropped message becomes zero.
        """
        kept, sizes = np.array(kept), [len(each) for each in self._kept]
        if kept.dtype != bool or kept.shape != (sum(sizes),):
            raise ValueError(
                f"kept must hold one bool for each of the {sum(sizes)} rows of messages, got "
                f"{kept.dtype} of shape {kept.shape}."
            )
        baselines = self._baselines if use_baselines else self._model.whole.zero_baselines()
        return MaskedGraph(self._model, np.split(kept, np.cumsum(sizes)[:-1]), baselines)

    def shuffled(self, nodes: Any = None, random_state: Any = None) -> "MaskedGraph":
        """Return a control that keeps as many messages in each layer, but chosen at random.

        With `nodes`, only the messages that can reach those are shuffled.
        """
        rng = make_generator(random_state)
        reach = reaching(self._edges, distinct_positions(nodes, self._model), self._n_nodes)
        layers = [kept.copy() for kept in self._kept]
        for kept, reaches in zip(layers, reach, strict=True):
            kept[reaches] = rng.permutation(kept[reaches])
        return MaskedGraph(self._model, layers, self._baselines)

    @cached_property
    def _by_target(self) -> list[sp.csr_array]:
        """Per layer, a matrix whose row for a node has the slots of its messages as columns."""
        return [
            sp.csr_array(
                (np.ones(len(targets), dtype=bool), (targets, np.arange(len(targets)))),
                shape=(self._n_nodes, len(targets)),
            )
            for _, targets, _ in self._edges
        ]

    def _walk_back(self, position: int, kept: list[np.ndarray] | None) -> list[np.ndarray]:
        """Return each layer's messages into the nodes that kept messages, or any, lead back to."""
        nodes, met = np.array([position]), []
        for layer in reversed(range(len(self._edges))):
            slots = self._by_target[layer][nodes].indices
            met.append(slots)
            followed = slots if kept is None else slots[kept[layer][slots]]
            nodes = np.union1d(nodes, self._edges[layer].sources[followed])
        return met[::-1]

    def _predicted(self, rows: Any) -> np.ndarray:
        return self._model.classes[self._original.numpy()[rows].argmax(axis=1)]

    def _table(self, layers: list[Edges]) -> pd.DataFrame:
        ids = self._model.index.ids
        columns = {
            "layer": _layer_numbers([each.sources for each in layers]),
            "source": ids(np.concatenate([each.sources for each in layers])),
            "target": ids(np.concatenate([each.targets for each in layers])),
        }
        if any(each.types is not None for each in layers):
            columns["type"] = np.concatenate(
                [np.full(len(s), None) if types is None else types for s, _, types in layers]
            )
        return pd.DataFrame(columns)

    def _kept_by(self, **groups: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(
            {"layer": _layer_numbers(self._kept), **groups, "kept": np.concatenate(self._kept)}
        )
        grouped = table.groupby(["layer", *groups], dropna=False)["kept"]
        return grouped.agg(n_messages="size", n_kept="sum", kept_fraction="mean")


def _layer_numbers(layers: list[np.ndarray]) -> np.ndarray:
    return np.repeat(np.arange(len(layers)), [len(each) for each in layers])


def _probabilities(logits: torch.Tensor, rows: Any) -> np.ndarray:
    return softmax(logits.numpy()[rows].astype(np.float64), axis=-1)


def _share(kept: np.ndarray) -> float:
    return float(kept.mean()) if len(kept) else 1.0
