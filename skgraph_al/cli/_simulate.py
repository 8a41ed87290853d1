"""`skgraph-al simulate`: play the loop with a graph's true labels as the expert."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skgraph_al.cli._common import plain_errors

if TYPE_CHECKING:
    import pandas as pd

    from skgraph_al.datasets import GraphDataset

# Name on the command line: class in skgraph_al.strategies, and its parameters.
STRATEGIES: dict[str, tuple[str, dict[str, Any]]] = {
    "variance": ("VarianceReduction", {}),
    "igp": ("IGP", {}),
    "igp-published": ("IGP", {"variant": "published", "max_candidates": 100}),
    "uncertainty": ("Uncertainty", {}),
    "qbc": ("QueryByCommittee", {}),
    "random": ("Random", {}),
    "degree": ("Degree", {}),
    "age": ("AGE", {}),
    "anrmab": ("ANRMAB", {}),
    "gpa": ("GPA", {}),
    "alg": ("ALG", {}),
    "grain": ("GRAIN", {}),
    "grain-nn": ("GRAIN", {"variant": "nn"}),
    "featprop": ("FeatProp", {}),
    "coreset": ("CoreSet", {}),
    "diffusal": ("DiffusAL", {}),
}
MODELS = {
    name.lower(): f"{name}Classifier"
    for name in ("Diffusion", "GCN", "GLN", "AGNN", "SGC", "APPNP", "GraphSAGE", "GAT", "MVGRL")
}
_POSITIVE = click.FloatRange(min=0, min_open=True)
_COUNT = click.IntRange(min=1)
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


def _in_writable_folder(context: click.Context, option: Any, path: Path | None) -> Path | None:
    # Found out now, not after the run.
    if path is not None and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise click.BadParameter(f"the folder '{path.parent}' is missing or not writable.")
    return path


@click.command(context_settings={"show_default": True})
@click.argument("graph", default="digits", metavar="[NAME | FILE.npz]")
@click.option(
    "--strategy",
    "-s",
    "names",
    type=click.Choice(list(STRATEGIES), case_sensitive=False),
    multiple=True,
    default=["variance", "igp", "random"],
    help="Repeat to compare several.",
)
@click.option(
    "--model",
    "-m",
    type=click.Choice(list(MODELS), case_sensitive=False),
    default="diffusion",
    help="The classifier.",
)
@click.option("--seeds", type=_COUNT, default=3, help="Runs per strategy, with seeds from 0.")
@click.option(
    "--budget",
    type=_POSITIVE,
    help="In yes/no questions.  [default: the price of 20 exact labels per class, but at most "
    "one question per pool node]",
)
@click.option("--rounds", type=_COUNT, default=18, help="Batches to spend the budget in.")
@click.option(
    "--oracle",
    type=click.Choice(["yes-no", "exact"], case_sensitive=False),
    default="yes-no",
    help="The kind of answer to buy.",
)
@click.option(
    "--exact-cost", type=_POSITIVE, help="An exact label's price.  [default: classes - 1]"
)
@click.option("--jobs", "-j", type=_COUNT, default=1, help="Runs at a time.")
@click.option("--csv", type=_OUTPUT, callback=_in_writable_folder, help="Write every run's curve.")
@click.option("--plot", type=_OUTPUT, callback=_in_writable_folder, help="Draw: .png, .svg, .pdf.")
def simulate(
    graph: str,
    names: tuple[str, ...],
    model: str,
    seeds: int,
    budget: float | None,
    rounds: int,
    oracle: str,
    exact_cost: float | None,
    jobs: int,
    csv: Path | None,
    plot: Path | None,
) -> None:
    """Play the active-learning loop and print test accuracy against cost.

    NAME is digits (the default, offline), cora, citeseer or pubmed (downloaded once). FILE.npz
    has the gnn-benchmark layout.
    """
    from skgraph_al import classifiers, strategies
    from skgraph_al.active import Costs, compare_strategies, full_budget

    with plain_errors():
        draw = None if plot is None else _prepare_plot(plot)
        dataset, costs = _load(graph), Costs(exact=exact_cost)
        if len(dataset.classes) < 2:
            raise ValueError(f"{graph} needs labels of at least two classes.")
        if budget is None:
            budget = min(full_budget(len(dataset.classes), costs), len(dataset.split().pool))
        click.echo(
            f"{dataset}\n{MODELS[model]}, budget {budget:g}, {oracle} answers, {seeds} seed(s)."
        )
        classifier = getattr(classifiers, MODELS[model])
        results = compare_strategies(
            classifier(dataset.adjacency, dataset.features, classes=dataset.classes),
            {
                name: getattr(strategies, STRATEGIES[name][0])(**STRATEGIES[name][1])
                for name in names
            },
            dataset,
            seeds=seeds,
            n_jobs=jobs,
            verbose=True,
            budget=budget,
            oracle=oracle.replace("-", "_"),
            costs=costs,
            n_rounds=rounds,
        )
        click.echo(f"Test accuracy in %, mean (standard deviation):\n\n{_table(results)}")
        if csv is not None:
            results.to_csv(csv, index=False)
        if draw is not None:
            draw(results, dataset.name)


def _load(graph: str) -> "GraphDataset":
    from skgraph_al.datasets import PLANETOID_NAMES, fetch_graph, load_digits_graph, load_npz

    if graph.lower() == "digits":
        return load_digits_graph()
    if graph.lower() in PLANETOID_NAMES:
        return fetch_graph(graph)
    if not Path(graph).exists():
        raise ValueError(f"'{graph}' is no file, and not digits, {', '.join(PLANETOID_NAMES)}.")
    return load_npz(graph)


def _prepare_plot(path: Path) -> Callable[["pd.DataFrame", str], None]:
    """Check that the plot can be made, and return the function that makes it."""
    from skgraph_al.plotting import plot_learning_curves  # isort: skip  # names the missing extra

    from matplotlib.figure import Figure

    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"--plot needs a file ending in .png, .svg or .pdf, got '{path}'.")

    def draw(results: "pd.DataFrame", title: str) -> None:
        figure = Figure(layout="constrained")
        plot_learning_curves(results, figure.subplots()).set_title(title, parse_math=False)
        figure.savefig(path, dpi=150)

    return draw


def _table(results: "pd.DataFrame") -> str:
    from skgraph_al.active import summarize_curves

    summary = summarize_curves(results)
    cells = zip(summary["mean"], summary["std"], strict=True)
    summary["cell"] = [f"{100 * mean:.1f} ({100 * std:.1f})" for mean, std in cells]
    table = summary.pivot(index="cost", columns="strategy", values="cell")
    table = table[summary["strategy"].unique()].fillna("-").rename_axis(columns=None).reset_index()
    return table.to_string(index=False, col_space=12, formatters={"cost": "{:g}".format})
