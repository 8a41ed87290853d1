"""What the benchmarks share: finding the graphs, timing, and printing tables."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skgraph_al.datasets import GraphDataset, fetch_graph, load_npz

CITATION_GRAPHS = ("cora", "citeseer", "pubmed")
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


def load(name: str) -> GraphDataset:
    """Return NAME.npz from the folder in SKGRAPH_AL_DATA if that is set, or else download it."""
    folder = os.environ.get("SKGRAPH_AL_DATA")
    return load_npz(Path(folder) / f"{name}.npz") if folder else fetch_graph(name)


def seconds(function: Callable[..., Any], *args: Any, **kwargs: Any) -> float:
    """Return how long one call takes."""
    start = time.perf_counter()
    function(*args, **kwargs)
    return time.perf_counter() - start


def mean_and_spread(accuracies: Any) -> str:
    """Return accuracies as "mean ± standard deviation", in percent."""
    return f"{100 * np.mean(accuracies):.1f} ± {100 * np.std(accuracies, ddof=1):.1f}"


def print_table(columns: dict[str, dict[str, str]]) -> None:
    """Print a Markdown table from {column: {row: cell}}."""
    print(
        pd.DataFrame(columns).fillna("").to_markdown(disable_numparse=True), end="\n\n", flush=True
    )
