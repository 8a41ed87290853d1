"""Read an edge table, with or without a header."""

from collections.abc import Container
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skgraph_al._tables import FilePath, Row, Table, TextFile, fold, is_preamble, some
from skgraph_al.datasets._columns import Columns, read_numbers
from skgraph_al.datasets._parquet import is_parquet, read_parquet

_END_NAMES = [
    ("source", "target"),
    ("source id", "target id"),
    ("from", "to"),
    ("from id", "to id"),
    ("src", "dst"),
    ("node1", "node2"),
    ("node 1", "node 2"),
    ("id1", "id2"),
    ("id 1", "id 2"),
]


class Edges(NamedTuple):
    """The ids at both ends of each edge, and the weights if there are any."""

    sources: list[str]
    targets: list[str]
    weights: np.ndarray | None = None
    notes: tuple[str, ...] = ()


def read_edge_table(path: FilePath, columns: Columns, ids: Container[str]) -> Edges:
    """Read the edges in a file. The known node `ids` tell a header from a first edge."""
    edges = _read_edges(path, columns, ids)
    if not edges.sources:
        raise ValueError(f"{path} has no edges. Leave it out to link nodes by their features.")
    return edges


def _read_edges(path: FilePath, columns: Columns, ids: Container[str]) -> Edges:
    if is_parquet(path):
        return edges_of(read_parquet(path), columns)
    file = TextFile(path)
    if columns.source and columns.target and not (columns.source + columns.target).isdecimal():
        return edges_of(file.table([columns.source, columns.target]), columns)

    rows = list(file.rows(file.separator()))
    start, header = _find_start(rows, ids)
    if header is None or columns.source is not None:
        width = max((len(row.cells) for row in rows[start:]), default=2)
        table = file.from_rows([str(number + 1) for number in range(width)], rows[start:])
        return edges_of(
            table, columns if columns.source else replace(columns, source="1", target="2")
        )
    body = [row for row in rows[start:] if row.cells != header.cells]
    return edges_of(file.from_rows(header.cells, body), columns)


def edges_of(table: Table, columns: Columns) -> Edges:
    """Return the edges that the rows of `table` hold."""
    ends = (columns.source, columns.target) if columns.source and columns.target else None
    sources, targets = map(table.text, ends or _end_columns(table, columns.weight))
    for cells in (sources, targets):
        if "" in cells:
            raise ValueError(f"{table.where(cells.index(''))} has only one end of an edge.")
    if columns.weight is None:
        return Edges(sources, targets, notes=table.notes)
    weights = read_numbers(table, columns.weight)
    if len(rows := np.nonzero(~(weights >= 0))[0]):
        raise ValueError(f"{table.where(rows[0])}: the weight is missing or negative.")
    return Edges(sources, targets, weights, table.notes)


def _find_start(rows: list[Row], ids: Container[str]) -> tuple[int, Row | None]:
    """Return the position of the first edge, and the header above it if there is one."""
    header = None
    for position, row in enumerate(rows):
        if is_preamble(row, 2):
            continue
        names, ends = set(map(fold, row.cells)), row.cells[:2]
        is_known = [end in ids for end in ends]
        if any(names.issuperset(pair) for pair in _END_NAMES) and not all(is_known):
            return position + 1, row
        if ends[0] and (any(is_known) or all(end.isdecimal() for end in ends)):
            return position, header
        if header is not None and len(row.cells) == len(header.cells):
            return position, header
        header = row
    return len(rows), header


def _end_columns(table: Table, weight: str | None) -> tuple[str, str]:
    for source, target in _END_NAMES:
        if source in table and target in table:
            return source, target
    names = [
        name for name in table.header if name and fold(name) not in (fold(weight or ""), "weight")
    ]
    if len(names) != 2:
        raise ValueError(
            f"{table.name} has the columns {some(table.header)}. Say which two hold the ends of "
            "an edge, as its source and target."
        )
    return names[0], names[1]
