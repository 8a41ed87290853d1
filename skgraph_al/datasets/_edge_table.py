"""Read an edge table, with or without a header."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import replace
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from skgraph_al._memory import require_memory
from skgraph_al._tables import Row, Source, Table, fold, frame_table, is_frame, numbered, some
from skgraph_al._text_file import TextFile, is_comment, is_preamble
from skgraph_al.datasets._columns import Columns
from skgraph_al.datasets._numbers import read_numbers
from skgraph_al.datasets._parquet import is_parquet, read_parquet

# Comments and a header are looked for among this many rows.
_ROWS_SEARCHED = 1000
# One end as text, or else the positions of both and the adjacency.
_BYTES_PER_EDGE = 130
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
    """The `ids` that occur, each edge as a pair of positions in them, and any weights."""

    ids: list[str]
    pairs: np.ndarray
    weights: np.ndarray | None = None
    notes: tuple[str, ...] = ()


def read_edge_table(path: Source, columns: Columns, ids: Container[str]) -> Edges:
    """Read the edges in a file or DataFrame. The known `ids` tell a header from a first edge."""
    if is_frame(path):
        table = frame_table(path, "The edge table")
    elif is_parquet(path):
        table = read_parquet(path)
    else:
        table = _text_table(TextFile(path), columns, ids)
    if len(table) == 0:
        raise ValueError(
            f"{table.name} has no edges, which need an id in each of two columns. Leave it out to "
            "link nodes by their features."
        )
    return edges_of(table, columns)


def _text_table(file: TextFile, columns: Columns, ids: Container[str]) -> Table:
    ends = [columns.source or "1", columns.target or "2"]
    if not all(end.isdecimal() for end in ends):
        return file.table(ends)
    rows = file.rows(file.separator(ids))
    first = list(islice(rows, _ROWS_SEARCHED))
    start, header = _find_start(first, ids, [max(int(end) - 1, 0) for end in ends])
    body = (row for row in chain(first[start:], rows) if row.cells[0] in ids or not is_comment(row))
    if header is not None and (columns.source is None or set(ends) <= set(header.cells)):
        return file.from_rows(header.cells, (row for row in body if row.cells != header.cells))
    table = file.from_rows(None, body)
    width = len(table.header)
    # A matrix, or a list of each node's neighbours, would pass for edges with more columns.
    if columns.source is None and width > 3 and _mostly_ids(first[start:], ids):
        raise ValueError(
            f"{file.name} has no header and up to {width} ids in a row, like an adjacency matrix "
            "or list. Give one edge per row, or say which two columns hold the ends, as its "
            "source and target."
        )
    is_assumed = columns.source is None and width > 2 + (columns.weight is not None)
    note = f"{file.name} has no header, so columns 1 and 2 of {width} were taken for the ends."
    return replace(table, notes=(*table.notes, note)) if is_assumed else table


def _mostly_ids(rows: list[Row], ids: Container[str]) -> bool:
    return 2 * sum(all(cell in ids for cell in row.cells) for row in rows) > len(rows)


def edges_of(table: Table, columns: Columns) -> Edges:
    """Return the edges that the rows of `table` hold."""
    require_memory(
        _BYTES_PER_EDGE * len(table), f"Reading the {len(table):,} edges of {table.name}"
    )
    ends = (columns.source, columns.target) if columns.source and columns.target else None
    place_of: dict[str, int] = defaultdict(count().__next__)
    pairs = np.empty((len(table), 2), dtype=np.int32)
    # One end at a time, since ids take far more room as text than as positions.
    for side, name in enumerate(ends or _end_columns(table, columns.weight)):
        pairs[:, side] = np.fromiter(map(place_of.__getitem__, table.text(name)), np.int32)
    if "" in place_of:
        row = np.nonzero(pairs == place_of[""])[0][0]
        raise ValueError(f"{table.where(row)} has only one end of an edge.")
    if columns.weight is None:
        return Edges(list(place_of), pairs, notes=table.notes)
    weights = read_numbers(table, columns.weight)
    if len(rows := np.nonzero(~(weights >= 0))[0]):
        raise ValueError(f"{table.where(rows[0])}: the weight is missing or negative.")
    return Edges(list(place_of), pairs, weights, table.notes)


def _find_start(rows: list[Row], ids: Container[str], places: list[int]) -> tuple[int, Row | None]:
    """Return the position of the first edge, and the header above it if there is one."""
    header = None
    for position, row in enumerate(rows):
        if is_preamble(row, 2):
            continue
        names, ends = set(map(fold, row.cells)), _ends(row, places)
        is_known = [end in ids for end in ends]
        if any(names.issuperset(pair) for pair in _END_NAMES) and not all(is_known):
            return position + 1, row
        # pandas leaves the name of its index blank.
        if row.cells[0] and (any(is_known) or all(end.isdecimal() for end in ends)):
            return position, header
        if header is not None and len(row.cells) == len(header.cells):
            # The row above may be a title as wide as the table, and this one its header.
            is_header = not any(map(str.isdecimal, "".join(row.cells))) and any(
                end in ids for below in rows[position + 1 :][:1] for end in _ends(below, places)
            )
            return (position + 1, row) if is_header else (position, header)
        header = row
    return len(rows), header


def _ends(row: Row, places: list[int]) -> list[str]:
    return [row.cells[place] if place < len(row.cells) else "" for place in places]


def _end_columns(table: Table, weight: str | None) -> tuple[str, str]:
    for source, target in _END_NAMES:
        if source in table and target in table:
            return source, target
    if table.header == numbered(len(table.header)) and len(table.header) > 1:
        return "1", "2"
    names = [
        name for name in table.header if name and fold(name) not in (fold(weight or ""), "weight")
    ]
    if len(names) != 2:
        raise ValueError(
            f"{table.name} has the columns {some(table.header)}. Say which two hold the ends of "
            "an edge, as its source and target."
        )
    return names[0], names[1]
