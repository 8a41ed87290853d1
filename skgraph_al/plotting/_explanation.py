"""The messages that reach a node, layer by layer."""

from collections import defaultdict
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from skgraph_al._parameters import check_count
from skgraph_al.explain import Explanation
from skgraph_al.plotting._style import (
    GREY,
    add_legend,
    axes_or_new,
    class_colors,
    class_entries,
    short,
)

_LINES: dict[str, dict[str, Any]] = {
    "kept": {"color": "0.15", "linewidth": 1.3, "zorder": 2},
    "dropped": {"color": GREY, "linewidth": 0.8, "linestyle": "dotted", "zorder": 1},
    "own state": {"color": "0.85", "linewidth": 3, "zorder": 0},
}
_BACKING = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0.5}


def plot_explanation(
    explanation: Explanation,
    ax: Axes | None = None,
    *,
    show_dropped: bool = True,
    max_nodes: int = 25,
) -> Axes:
    """Draw the paths from the nodes' features, on the left, to the explained node, on the right.

    Nodes have the colour of their predicted class, and are hollow if nothing of theirs arrives.

    Parameters
    ----------
    explanation : Explanation
    ax : Axes, optional
        By default, those of a new figure.
    show_dropped : bool, default=True
        Also draw the messages that were dropped.
    max_nodes : int, default=25
        The most nodes in a column. Senders of kept messages go first, and the rest are counted.
    """
    check_count("max_nodes", max_nodes)
    messages = {"kept": explanation.edges, "dropped": explanation.dropped}
    rows = [
        {**row, "kind": kind}
        for kind in list(messages)[: 1 + show_dropped]
        for row in messages[kind].to_dict("records")
    ]
    columns, n_hidden = _columns(explanation, rows, max_nodes)
    tallest, n_layers = max(map(len, columns)), explanation.n_layers
    ax = axes_or_new(ax, (4.5 + 2 * n_layers, max(3, 1.3 + 0.24 * tallest)))
    places = [
        {node: (x, 1 - (y + 0.5) / len(column)) for y, node in enumerate(column)}
        for x, column in enumerate(columns)
    ]

    colors, predictions = class_colors(explanation.probabilities.index), explanation.predictions
    entries = _draw_lines(ax, rows, columns, places)
    for column, place, n_more in zip(columns, places, n_hidden, strict=True):
        for node, (x, y) in place.items():
            color = colors[predictions.loc[node]]
            face = color if column[node] else "white"
            ax.plot(x, y, "o", color=color, markerfacecolor=face, markersize=8, zorder=3)
            side = (8, "left") if x == n_layers else (-8, "right")
            _write(
                ax, short(node), (x, y), *side, weight="bold" if node == explanation.node else None
            )
        if n_more:
            _write(ax, f"and {n_more} more", (x, -0.02), 0, "center", style="italic")

    ax.set(xlim=(-0.6, n_layers + 0.5), ylim=(-0.05, 1), yticks=[])
    ax.set_xticks(range(n_layers + 1), ["features", *(f"after layer {k}" for k in range(n_layers))])
    ax.spines[:].set_visible(False)
    ax.set_title(_title(explanation), parse_math=False, fontsize="medium")
    shown = (predictions.loc[node] for column in columns for node in column)
    add_legend(ax, entries + class_entries(colors, shown))
    return ax


def _columns(
    explanation: Explanation, rows: list[dict[str, Any]], max_nodes: int
) -> tuple[list[dict[Any, bool]], list[int]]:
    """Return each column's nodes, with whether they reach the node, and how many are left out."""
    columns, n_hidden = [{explanation.node: True}], [0]
    reaching = {explanation.node}
    for layer in reversed(range(explanation.n_layers)):
        targets = [node for node, reaches in columns[0].items() if reaches]
        into, everyone = defaultdict(list), set(reaching)
        for row in rows:
            if row["layer"] == layer:
                into[row["target"]].append(row)
                everyone.add(row["source"])
                if row["kind"] == "kept":
                    reaching.add(row["source"])
        # Targets take turns to bring a sender, so that a hub cannot fill the column.
        turns = sorted(
            (row["kind"] != "kept", turn, rank)
            for rank, target in enumerate(targets)
            for turn, row in enumerate(into[target])
        )
        ranks = {target: rank for rank, target in enumerate(targets)}
        for _, turn, rank in turns:
            if len(ranks) < max_nodes:
                ranks.setdefault(into[targets[rank]][turn]["source"], rank)
        # Each sender stands beside its target, which keeps most lines from crossing.
        columns.insert(0, {node: node in reaching for node in sorted(ranks, key=ranks.__getitem__)})
        n_hidden.insert(0, len(everyone) - len(ranks))
    return columns, n_hidden


def _draw_lines(
    ax: Axes, rows: list[dict[str, Any]], columns: list[dict[Any, bool]], places: list[Any]
) -> list[tuple[Artist, str]]:
    """Draw the messages between the nodes that are shown, and return their legend entries."""
    stays = [
        {"layer": layer, "source": node, "target": node, "kind": "own state"}
        for layer, column in enumerate(columns[1:])
        for node, reaches in column.items()
        if reaches
    ]
    lines, types = defaultdict(list), defaultdict(list)
    for row in rows + stays:
        start, end = (
            places[row["layer"] + k].get(row[key]) for k, key in enumerate(("source", "target"))
        )
        if start and end:
            lines[row["kind"]].append((start, end))
            if row.get("type") is not None:
                types[start, end].append(short(row["type"]))
    for (start, end), names in types.items():
        near_start = 0.75 * start[0] + 0.25 * end[0], 0.75 * start[1] + 0.25 * end[1]
        _write(ax, ", ".join(names), near_start, 0, "center", style="italic")
    for kind, segments in lines.items():
        ax.add_collection(LineCollection(segments, **_LINES[kind]))
    return [(Line2D([], [], **style), kind) for kind, style in _LINES.items() if kind in lines]


def _write(
    ax: Axes, text: str, at: tuple[float, float], shift: int, side: str, **font: Any
) -> None:
    ax.annotate(
        text,
        at,
        (shift, 0),
        textcoords="offset points",
        ha=side,
        va="center",
        fontsize=8,
        bbox=_BACKING,
        parse_math=False,
        zorder=4,
        **font,
    )


def _title(explanation: Explanation) -> str:
    original, masked = explanation.probabilities.max()
    return (
        f"Node {short(explanation.node)}: class {short(explanation.prediction)} ({original:.0%})\n"
        f"With {len(explanation.edges)} of its {explanation.n_messages} messages: "
        f"{'' if explanation.is_faithful else 'CHANGED to '}"
        f"class {short(explanation.masked_prediction)} ({masked:.0%})"
    )
