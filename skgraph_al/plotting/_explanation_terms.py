"""The terms of a linear model's prediction, as bars."""

from typing import Any

from matplotlib.axes import Axes

from skgraph_al._parameters import check_count
from skgraph_al.explain import Contributions
from skgraph_al.plotting._style import (
    GREY,
    add_legend,
    axes_or_new,
    class_colors,
    class_entries,
    short,
)


def plot_contributions(
    contributions: Contributions,
    ax: Axes | None = None,
    *,
    by: str = "node",
    against: Any = None,
    max_nodes: int = 12,
) -> Axes:
    """Draw what speaks for a node's class, and what against. The bars sum to its log-odds.

    Parameters
    ----------
    contributions : Contributions
    ax : Axes, optional
        By default, those of a new figure.
    by : {"node", "answer"}, default="node"
        A node's bar has the colour of its predicted class, and an answer's that of its label.
    against : class, optional
        By default the runner-up.
    max_nodes : int, default=12
        The number of largest terms that get a bar of their own.
    """
    check_count("max_nodes", max_nodes)
    support, winner = contributions.support(by, against), contributions.prediction
    against = contributions.runner_up if against is None else against
    top, rest = support.iloc[:max_nodes], support.iloc[max_nodes:]
    classes = (contributions.predictions if by == "node" else contributions.answers).loc[top.index]
    pseudo = set(contributions.is_pseudo.index[contributions.is_pseudo]) if by == "answer" else ()
    names = [short(node) + (" (pseudo-label)" if node in pseudo else "") for node in top.index]

    others = {f"the other {len(rest)}": rest.sum()} if len(rest) else {}
    terms = {"intercept": contributions.intercept}
    if by == "answer":
        terms["remainder"] = contributions.remainder
    others |= {name: term.loc[winner] - term.loc[against] for name, term in terms.items()}

    rows, colors = range(len(top) + len(others)), class_colors(contributions.scores.index)
    ax = axes_or_new(ax, (7.5, 1.5 + 0.25 * len(rows)))
    bar_colors = [colors.get(each, GREY) for each in classes] + [GREY] * len(others)
    ax.barh(rows, [*top, *others.values()], color=bar_colors)
    ax.set_yticks(rows, [*names, *others], parse_math=False)
    ax.yaxis.set_inverted(True)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_xlabel(f"Log-odds of class {short(winner)} against {short(against)}", parse_math=False)
    source = "Nodes' features" if by == "node" else "Answers"
    ax.set_title(f"{source} behind node {short(contributions.node)}", parse_math=False)
    add_legend(ax, class_entries(colors, classes))
    return ax
