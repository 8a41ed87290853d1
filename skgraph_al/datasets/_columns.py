"""Which columns of a user's files are used, and what a node table holds in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al._display import brief
from skgraph_al._memory import require_memory
from skgraph_al._progress import progress
from skgraph_al._tables import FilePath, Table, fold
from skgraph_al.datasets._arrays import is_finite
from skgraph_al.datasets._numbers import narrowed, read_numbers

_TOTALS = ("total", "totals", "grand total", "sum")


@dataclass(frozen=True)
class Columns:
    """The names of the columns in use. `read_tables` explains each."""

    id: str = "id"
    text: Sequence[str] = ()
    category: Sequence[str] = ()
    number: Sequence[str] = ()
    show: Sequence[str] = ()
    label: str | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    header: bool = True

    def __post_init__(self) -> None:
        for role in ("text", "category", "number", "show"):
            names = getattr(self, role)
            object.__setattr__(self, role, (names,) if isinstance(names, str) else tuple(names))
        if self.label is not None and fold(self.label) in map(fold, (self.id, *self.features)):
            raise ValueError(
                f"The label column {self.label!r} cannot also be the id or a feature: the model "
                "would read the answers off it."
            )
        if (self.source is None) != (self.target is None):
            raise ValueError("Name both the source and the target column of the edges, or neither.")

    @property
    def features(self) -> tuple[str, ...]:
        """The columns that become features."""
        return (*self.text, *self.category, *self.number)

    @property
    def shown(self) -> tuple[str, ...]:
        """The columns that a person sees with a question."""
        return tuple(dict.fromkeys((*self.text, *self.category, *self.show)))


@dataclass(frozen=True, repr=False)
class Nodes:
    """Per node: its id, its text in each shown column, its numbers, and its label or ""."""

    ids: list[str]
    fields: dict[str, list[str]]
    numbers: Any
    labels: list[str]

    def __repr__(self) -> str:
        return f"Nodes(ids={brief(self.ids)}, fields={list(self.fields)})"

    def take(self, rows: Sequence[int]) -> "Nodes":
        """Return these rows."""
        return Nodes(
            [self.ids[row] for row in rows],
            {name: [cells[row] for row in rows] for name, cells in self.fields.items()},
            self.numbers[np.asarray(rows, dtype=np.intp)],
            [self.labels[row] for row in rows],
        )

    def same(self, first: int, second: int) -> bool:
        """Whether two rows say the same."""
        numbers = self.numbers[[first, second]]
        pair = numbers.toarray() if sp.issparse(numbers) else numbers
        return np.array_equal(pair[0], pair[1], equal_nan=True) and all(
            cells[first] == cells[second] for cells in (*self.fields.values(), self.labels)
        )


def expand_ranges(columns: Columns, table: Table) -> Columns:
    """Replace each "first:last" among the number columns by the names from one to the other."""
    names: list[str] = []
    for name in columns.number:
        if name in table or ":" not in name:
            names.append(name)
            continue
        first, last = sorted(table.find(end.strip()) for end in name.split(":", 1))
        reserved = {fold(other) for other in (columns.id, columns.label) if other}
        names += [each for each in table.header[first : last + 1] if fold(each) not in reserved]
    return replace(columns, number=names)


def read_nodes(table: Table, columns: Columns, embeddings: Any = None) -> Nodes:
    """Return the named columns of `table`, with the rows of `embeddings` after its numbers."""
    ids = table.text(columns.id)
    if not ids:
        raise ValueError(f"{table.name} has no nodes.")
    if "" in ids:
        raise ValueError(f"{table.where(ids.index(''))} has no id in the column {columns.id!r}.")
    fields = {name: table.text(name) for name in columns.shown}
    if fold(ids[-1]).rstrip(":") in _TOTALS and not any(cells[-1] for cells in fields.values()):
        raise ValueError(
            f"{table.where(len(ids) - 1)} looks like a row of totals. Remove it, or move it up if "
            f"{ids[-1]!r} is a node."
        )
    numbers = _read_number_columns(table, columns.number)
    if embeddings is not None:
        vectors = _read_embeddings(embeddings, table)
        numbers = join_columns([numbers, vectors]) if columns.number else vectors
    labels = [""] * len(ids) if columns.label is None else table.text(columns.label)
    # pandas writes a column of class numbers with gaps as 1.0, 2.0. Beside 1.1, those are names.
    decimals = {label for label in set(labels) if re.fullmatch(r"-?\d+\.\d+", label)}
    if all(label.endswith(".0") for label in decimals):
        labels = [label[:-2] if label in decimals else label for label in labels]
    return Nodes(ids, fields, numbers, labels)


def join_columns(blocks: list[Any]) -> Any:
    """Put matrices side by side. The result is sparse if any of them is."""
    if any(map(sp.issparse, blocks)):
        return sp.hstack([sp.csr_array(block) for block in blocks], format="csr")
    return np.hstack(blocks)


def _read_number_columns(table: Table, names: Sequence[str]) -> np.ndarray:
    # As float32, once in columns and once joined.
    require_memory(8 * len(table) * len(names), f"Reading {len(names):,} columns of {table.name}")
    blocks = [np.empty((len(table), 0), np.float32)]
    blocks += [narrowed(read_numbers(table, name)) for name in progress(names, unit="column")]
    return np.column_stack(blocks)


def _read_embeddings(embeddings: FilePath | Any, table: Table) -> Any:
    if isinstance(embeddings, str | Path):
        path = Path(embeddings).expanduser()
        require_memory(path.stat().st_size, f"Reading {path.name}")
        with path.open("rb") as file:
            try:
                embeddings = np.lib.format.read_array(file, allow_pickle=False)
            except (ValueError, EOFError) as error:
                raise ValueError(f"{embeddings} is not an .npy file of numbers: {error}") from error
    matrix = sp.csr_array(embeddings) if sp.issparse(embeddings) else np.asarray(embeddings)
    if matrix.ndim != 2 or matrix.shape[0] != len(table):
        raise ValueError(
            f"The embeddings have shape {matrix.shape}, but need one row for each of the "
            f"{len(table):,} rows of {table.name}."
        )
    if matrix.dtype.kind not in "biuf" or not is_finite(matrix):
        raise ValueError("The embeddings must be finite numbers.")
    return matrix.astype(np.promote_types(matrix.dtype, np.float32), copy=False)
