"""What the benchmarks share: finding the graphs, running seeds, and publishing tables."""

import os
import re
from argparse import ArgumentParser
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from skgraph_al.datasets import GraphDataset, fetch_graph, load_npz

ROOT = Path(__file__).parents[2]
TITLES = {"cora": "Cora", "citeseer": "Citeseer", "pubmed": "PubMed"}
CITATION_GRAPHS = tuple(TITLES)
# Kipf and Welling's settings.
PAPER_GCN: dict[str, Any] = {
    "hidden_size": 16,
    "dropout": 0.5,
    "learning_rate": 0.01,
    "weight_decay": 5e-4,
    "max_iter": 200,
    "tol": None,
    "scale_features": "l1",
}
# {row: {column: cell}}
Rows = dict[str, dict[str, str]]


@cache
def load(name: str) -> GraphDataset:
    """Return NAME.npz from the folder in SKGRAPH_AL_DATA if that is set, or else download it.

    A process keeps the graph, and with it all that models prepare from it.
    """
    folder = os.environ.get("SKGRAPH_AL_DATA")
    return load_npz(Path(folder) / f"{name}.npz") if folder else fetch_graph(name)


@dataclass
class Command:
    """An accuracy benchmark's arguments. Only a run of all names and seeds changes the docs."""

    jobs: int
    seeds: int
    names: list[str]
    is_complete: bool
    extras: Any

    @classmethod
    def parse(
        cls, parser: ArgumentParser, names: Collection[str] = (), seeds: int = 10
    ) -> "Command":
        parser.add_argument("--jobs", "-j", type=int, default=1, help="seeds at a time")
        parser.add_argument("--seeds", type=int, default=seeds, help="at least 2")
        if names:
            parser.add_argument("--only", nargs="+", choices=list(names))
        given = parser.parse_args()
        only = getattr(given, "only", None) or []
        return cls(given.jobs, given.seeds, only, given.seeds == seeds and not only, given)

    def chosen(self, names: Collection[str]) -> list[str]:
        """Return those of `names` that --only lists, or all if it lists none of them."""
        return [name for name in names if name in self.names] or list(names)

    def each_seed(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> list[Any]:
        """Return `function(*args, seed=seed, **kwargs)` for every seed."""
        calls = (delayed(function)(*args, seed=seed, **kwargs) for seed in range(self.seeds))
        return Parallel(self.jobs)(calls)

    def publish(self, name: str, rows: Rows) -> None:
        print(markdown(rows), end="\n\n", flush=True)
        if self.is_complete:
            write_table(name, rows)


def mean_and_spread(accuracies: Any) -> str:
    """Return accuracies as "mean ± standard deviation", in percent."""
    return f"{100 * np.mean(accuracies):.1f} ± {100 * np.std(accuracies, ddof=1):.1f}"


def markdown(rows: Mapping[str, Mapping[str, str]]) -> str:
    """Return a Markdown table."""
    table = pd.DataFrame(list(rows.values()), index=list(rows))
    return table.fillna("").to_markdown(disable_numparse=True)


def write_table(name: str, rows: Rows) -> None:
    """Replace what follows `<!-- table: NAME -->` in the README or the docs."""
    place = re.compile(rf"(<!-- table: {name} -->).*?(<!-- end of table -->)", re.DOTALL)
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        text, n_found = place.subn(
            lambda found: f"{found[1]}\n\n{markdown(rows)}\n\n{found[2]}", page.read_text("utf-8")
        )
        if n_found:
            page.write_text(text, "utf-8")
            return
    raise LookupError(f"No page has a place for the table {name!r}.")
