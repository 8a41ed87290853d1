"""IGP against random yes/no questions under each network, and M3S inside the loop.

The protocol is the usual one: the full budget, 18 rounds, and no label that was not paid for.
"""

import sys
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from typing import Any

from _common import TITLES, Command, Rows, load, mean_and_spread
from _papers import classifier

from skgraph_al import DiffusionClassifier, M3SClassifier
from skgraph_al.active import compare_strategies
from skgraph_al.strategies import IGP, Random, VarianceReduction


def network(name: str, *graph: Any) -> Any:
    # Going on from the last weights halves the time of the 19 refits.
    return classifier(name)(*graph, warm_start=True)


BOTH = {"random": Random(), "IGP": IGP()}
OWN = {"variance reduction": VarianceReduction()}
RUNS: dict[str, tuple[Callable[..., Any], dict[str, Any]]] = {
    **{name: (partial(network, name), BOTH) for name in ("SGC", "APPNP", "MVGRL")},
    "Diffusion": (DiffusionClassifier, OWN),
    "M3S-Diffusion": (lambda *graph: M3SClassifier(DiffusionClassifier(*graph)), OWN),
}
# After round 3 a quarter of the budget is spent, initial labels included.
ROUNDS = {"quarter": 3, "full": 18}


def measure(command: Command, name: str, rows: Rows) -> None:
    build, strategies = RUNS[name]
    for graph in command.chosen(TITLES):
        data = load(graph)
        model = build(data.adjacency, data.features)
        runs = compare_strategies(model, strategies, data, seeds=command.seeds, n_jobs=command.jobs)
        print(name, graph, file=sys.stderr)
        for strategy, curves in runs.groupby("strategy", sort=False):
            for budget, number in ROUNDS.items():
                cell = mean_and_spread(curves["accuracy"][curves["round"] == number])
                rows.setdefault(f"{name}, {strategy}", {})[f"{TITLES[graph]}, {budget}"] = cell


if __name__ == "__main__":
    command = Command.parse(ArgumentParser(description=__doc__), [*RUNS, *TITLES])
    tables: dict[str, Rows] = {}
    for name in command.chosen(RUNS):
        table = "m3s_loop" if "Diffusion" in name else "igp_networks"
        measure(command, name, tables.setdefault(table, {}))
    for table, rows in tables.items():
        command.publish(table, rows)
