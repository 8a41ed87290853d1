"""The table of labels that a project is for."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from skgraph_al._text_file import TextFile
from skgraph_al.datasets._parquet import is_parquet, read_parquet
from skgraph_al.project._files import draft_of, write_rows

if TYPE_CHECKING:
    from skgraph_al.project._model import Fit

COLUMNS = ["id", "label", "probability", "source"]


def label_table(fit: "Fit", names: list[str]) -> pd.DataFrame:
    """Return each node's label, its probability and where it came from."""
    probabilities = fit.probabilities()
    sources = np.full(len(probabilities), "predicted", dtype=object)
    for node, verdict in fit.verdicts.items():
        if verdict.code is not None:
            sources[node] = verdict.state
    labels = np.array(names, dtype=object)[probabilities.argmax(axis=1)]
    columns = fit.graph.ids, labels, probabilities.max(axis=1).astype(float), sources
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def is_export(path: Path) -> bool:
    """Whether an existing file has the columns of an export, and no others."""
    try:
        if is_parquet(path):
            return read_parquet(path).header == COLUMNS
        return TextFile(path).header(COLUMNS)[1].cells == COLUMNS
    except ValueError:
        return False


def write_labels(path: Path, table: pd.DataFrame, escape: bool) -> int:
    """Write the table, and return how many cells had to be marked as text."""
    if is_parquet(path):
        with draft_of(path) as draft:
            table.to_parquet(draft, index=False)
        return 0
    rounded = table.round({"probability": 4})
    rows = zip(*(rounded[name].tolist() for name in COLUMNS), strict=True)
    return write_rows(path, [COLUMNS, *rows], escape=escape)
