"""IGP against random yes/no questions under each network, and M3S inside the loop.

The protocol is the usual one: the full budget, 18 rounds, and no label that was not paid for.
Arguments choose models, and graphs, by name.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from _common import CITATION_GRAPHS, load, mean_and_spread, print_table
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
    **{name: (partial(network, name), BOTH) for name in ("SGC", "APPNP", "GCN", "MVGRL")},
    "M3S-GCN": (lambda *graph: M3SClassifier(network("GCN", *graph)), {"IGP": IGP()}),
    "Diffusion": (DiffusionClassifier, OWN),
    "M3S-Diffusion": (lambda *graph: M3SClassifier(DiffusionClassifier(*graph)), OWN),
}
# After round 3 a quarter of the budget is spent, initial labels included.
ROUNDS = {"quarter": 3, "full": 18}

if __name__ == "__main__":
    graphs = [name for name in CITATION_GRAPHS if name in sys.argv] or CITATION_GRAPHS
    columns: dict[str, dict[str, str]] = {}
    for graph in graphs:
        data = load(graph)
        for name in [name for name in RUNS if name in sys.argv] or RUNS:
            build, strategies = RUNS[name]
            results = compare_strategies(build(data.adjacency, data.features), strategies, data)
            for strategy, curves in results.groupby("strategy", sort=False):
                for budget, number in ROUNDS.items():
                    cell = mean_and_spread(curves["accuracy"][curves["round"] == number])
                    columns.setdefault(f"{graph}, {budget}", {})[f"{name}, {strategy}"] = cell
                    print(graph, budget, name, strategy, cell, sep=" | ", file=sys.stderr)
    print_table(columns)
