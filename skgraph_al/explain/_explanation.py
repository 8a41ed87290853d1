"""The messages that one node's prediction rests on."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from skgraph_al._parameters import check_count


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The kept messages that reach one node. Layers count from 0, the one that reads the features.

    A node's own state always carries over to the next layer, and is not listed as a message.

    Attributes
    ----------
    node : node id
    edges : DataFrame
        A row per kept message on a path to the node: `layer`, `source`, `target`, and `type` if
        the edges have types.
    dropped : DataFrame
        The same columns, for the messages that were dropped where they would join such a path.
    probabilities : DataFrame
        A row per class, with the node's `original` and `masked` probability.
    predictions : Series
        The model's own class for the node, and for every other one in `edges` and `dropped`.
    n_layers : int
    n_messages : int
        How many messages reach the node when none is dropped.
    """

    node: Any
    edges: pd.DataFrame
    dropped: pd.DataFrame
    probabilities: pd.DataFrame
    predictions: pd.Series
    n_layers: int
    n_messages: int

    def __repr__(self) -> str:
        verdict = "the same" if self.is_faithful else f"{self.masked_prediction!r}"
        return (
            f"Explanation(node {self.node!r} is {self.prediction!r}, and {verdict} with "
            f"{len(self.edges)} of its {self.n_messages} messages)"
        )

    @property
    def prediction(self) -> Any:
        """The model's class for the node."""
        return self._likeliest("original")

    @property
    def masked_prediction(self) -> Any:
        """The class with only the kept messages."""
        return self._likeliest("masked")

    @property
    def is_faithful(self) -> bool:
        """Whether the kept messages give the model's class. If not, do not rely on them."""
        return bool(self.prediction == self.masked_prediction)

    @property
    def layers(self) -> list[list[tuple[Any, Any]]]:
        """The kept edges of each layer, as (source, target)."""
        layers: list[list[tuple[Any, Any]]] = [[] for _ in range(self.n_layers)]
        for layer, source, target in self.edges[["layer", "source", "target"]].itertuples(False):
            layers[layer].append((source, target))
        return layers

    @property
    def n_paths(self) -> int:
        """The number of paths, found without listing them."""
        counts = Counter({self.node: 1})
        for senders in reversed(self._senders()):
            for target, count in list(counts.items()):
                counts.update(dict.fromkeys(senders[target], count))
        return counts.total() - 1

    def paths(self, limit: int | None = 1000) -> pd.DataFrame:
        """Return the routes by which other nodes' features reach the node, at most `limit` of them.

        Column `start` is the node whose features set out, and `layer_k` is where they are after
        layer k. A repeated id means that they stayed in that node's state.
        """
        if limit is not None:
            check_count("limit", limit)
        senders = self._senders()

        def extend(path: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
            if len(path) > self.n_layers:
                yield path
                return
            for source in (path[0], *senders[-len(path)][path[0]]):
                yield from extend((source, *path))

        # The first path never leaves the node.
        rows = islice(extend((self.node,)), 1, None if limit is None else limit + 1)
        columns = ["start", *(f"layer_{layer}" for layer in range(self.n_layers))]
        return pd.DataFrame(rows, columns=columns)

    def to_networkx(self) -> Any:
        """Return a MultiDiGraph of the kept messages, with their `layer` and any `type`.

        Each node has the model's `prediction` for it.
        """
        try:
            import networkx as nx
        except ImportError as error:
            raise ImportError("to_networkx needs NetworkX: pip install networkx") from error
        graph = nx.MultiDiGraph(node=self.node)
        graph.add_node(self.node)
        for row in self.edges.to_dict("records"):
            graph.add_edge(row.pop("source"), row.pop("target"), **row)
        nx.set_node_attributes(graph, self.predictions.to_dict(), "prediction")
        return graph

    def _likeliest(self, column: str) -> Any:
        return self.probabilities.index.tolist()[self.probabilities[column].argmax()]

    def _senders(self) -> list[dict[Any, dict[Any, None]]]:
        """Return each target's distinct sources, in order, per layer."""
        senders: list[dict[Any, dict[Any, None]]] = []
        for edges in self.layers:
            senders.append(defaultdict(dict))
            for source, target in edges:
                senders[-1][target][source] = None
        return senders
