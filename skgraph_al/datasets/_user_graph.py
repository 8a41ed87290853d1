"""A graph read from a user's files, with a report of what was odd in them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgraph_al._display import NotebookText, brief
from skgraph_al._parameters import check_count
from skgraph_al._tables import Table, fold, some
from skgraph_al.datasets._columns import Columns, Nodes, read_nodes
from skgraph_al.datasets._edge_table import Edges
from skgraph_al.datasets._encoding import encode_features, nearest_neighbours
from skgraph_al.graph import adjacency_from_edges


@dataclass(repr=False)
class ReadReport(NotebookText):
    """What reading left out or noticed. `str()` gives it as lines for a person."""

    duplicate_ids: list[str] = field(default_factory=list)
    unknown_ids: list[str] = field(default_factory=list)
    n_unknown_edges: int = 0
    n_self_loops: int = 0
    isolated_ids: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        found = (f"{name}={brief(value)}" for name, value in vars(self).items() if value)
        return f"ReadReport({', '.join(found)})"

    def __str__(self) -> str:
        findings = [
            ("Duplicate ids, each kept once", len(self.duplicate_ids), self.duplicate_ids),
            ("Edges to unknown nodes, left out", self.n_unknown_edges, self.unknown_ids),
            ("Edges from a node to itself, left out", self.n_self_loops, []),
            ("Isolated nodes", len(self.isolated_ids), self.isolated_ids),
        ]
        lines = [
            f"{what}: {count:,}" + (f" (ids {some(ids, 3)})" if ids else "")
            for what, count, ids in findings
            if count
        ]
        return "\n".join([*lines, *self.notes])


@dataclass(eq=False, repr=False)
class UserGraph(NotebookText):
    """A graph whose nodes have the user's own ids, and mostly no labels yet.

    Attributes
    ----------
    adjacency : CSR array of shape (n_nodes, n_nodes)
        Symmetric, without self-loops.
    features : CSR array or ndarray, or "structure"
    ids : ndarray of str
    labels : ndarray of str
        "" where the label is not known.
    report : ReadReport
    n_neighbors : int or None
        Set if the edges are nearest neighbours.
    """

    nodes: Nodes
    adjacency: sp.csr_array
    columns: Columns
    n_neighbors: int | None = None
    report: ReadReport = field(default_factory=ReadReport)

    def __repr__(self) -> str:
        return f"UserGraph({self.summary})"

    def _notebook_text(self) -> str:
        return f"{self!r}\n{self.report}".rstrip()

    @property
    def summary(self) -> str:
        """The size of the graph, in words."""
        n_features = "no" if isinstance(self.features, str) else f"{self.features.shape[1]:,}"
        edges = "nearest-neighbour edges" if self.n_neighbors else "edges"
        return (
            f"{len(self.ids):,} nodes, {self.adjacency.nnz // 2:,} {edges}, {n_features} features"
        )

    @cached_property
    def features(self) -> Any:
        """The features of all nodes, or "structure" if no column was named for them."""
        return encode_features(self.nodes, self.columns)

    @cached_property
    def ids(self) -> np.ndarray:
        """The id of each row of `adjacency` and `features`."""
        return np.array(self.nodes.ids, dtype=object)

    @cached_property
    def labels(self) -> np.ndarray:
        """The known label of each node, or ""."""
        return np.array(self.nodes.labels, dtype=object)


def build_graph(
    table: Table | None,
    columns: Columns,
    read_edges: Callable[[set[str]], Edges] | None,
    embeddings: Any = None,
    n_neighbors: int = 10,
    base: UserGraph | None = None,
) -> UserGraph:
    """Join a node table and its edges, after the nodes and edges of `base` if there is one."""
    check_count("n_neighbors", n_neighbors)
    report = ReadReport(notes=[] if table is None else list(table.notes))
    if table is not None and base is None and not (columns.shown or columns.number):
        report.notes += _unused_columns(table, columns)
    known = [] if base is None else base.nodes.ids
    new = None if table is None else read_nodes(table, columns, embeddings)
    edges = None if read_edges is None else read_edges({*known, *(new.ids if new else ())})
    if table is not None and new is not None:
        nodes = _without_duplicates(_without_footer(new, table, edges, report), table, report)
        nodes = nodes if base is None else _appended(base.nodes, nodes, report)
    elif base is not None:
        nodes = base.nodes
    else:
        raise ValueError("A table of nodes is needed.")
    if len(nodes.ids) < 2:
        raise ValueError("A graph needs at least two nodes.")

    shape = len(nodes.ids), len(nodes.ids)
    graph = UserGraph(nodes, sp.csr_array(shape, dtype=np.float32), columns, report=report)
    if edges is not None:
        graph.adjacency = _link(nodes.ids, edges, report)
    if base is not None and base.n_neighbors is None:
        earlier = base.adjacency.copy()
        earlier.resize(shape)
        graph.adjacency = graph.adjacency.maximum(earlier)
    elif graph.adjacency.nnz == 0:
        graph.n_neighbors = n_neighbors
        graph.adjacency = nearest_neighbours(graph.features, n_neighbors)
    elif base is not None:
        report.notes.append("These edges replace the nearest neighbours.")
    report.isolated_ids = graph.ids[np.diff(graph.adjacency.indptr) == 0].tolist()
    return graph


def _unused_columns(table: Table, columns: Columns) -> list[str]:
    named = {fold(columns.id), fold(columns.label or ""), ""}
    unused = [name for name in table.header if fold(name) not in named]
    note = (
        f"Experts will see only ids. To use the columns {some(unused)}, name them as text, "
        "category, number or show."
    )
    return [note] if unused else []


def _without_footer(nodes: Nodes, table: Table, edges: Edges | None, report: ReadReport) -> Nodes:
    """Leave out last lines such as "Exported on 3 May": phrases in short rows, with no edge."""
    ids, width, end = nodes.ids, len(table.header), len(nodes.ids)
    above = ids[: -len(table.last_rows) or None] or ids[:1]
    ids_are_phrases = any(" " in node_id for node_id in above)
    for row in reversed(table.last_rows):
        node_id = ids[end - 1]
        # Among names, only a line with no separator at all stands out.
        is_short = row.width < (2 if ids_are_phrases else width)
        # A spreadsheet pads a footer with separators; then only its length tells it from a name.
        is_short |= not ids_are_phrases and len(row.cells) == 1 and len(node_id.split()) > 3
        if width == 1 or " " not in node_id or not is_short:
            break
        if edges is not None and node_id in edges.ids:
            break
        end -= 1
    report.notes += [
        f"{table.where(row)} ({some([ids[row]])}) was taken for a footer, not a node."
        for row in range(end, len(ids))
    ]
    return nodes if end == len(ids) else nodes.take(range(end))


def _without_duplicates(nodes: Nodes, table: Table, report: ReadReport) -> Nodes:
    first_row: dict[str, int] = {}
    repeated = {}
    for row, node_id in enumerate(nodes.ids):
        first = first_row.setdefault(node_id, row)
        if first != row:
            if not nodes.same(first, row):
                raise ValueError(
                    f"{table.where(row)} has the duplicate id {node_id!r}, with other values than "
                    f"{table.unit} {table.places[first]}. Remove one, or give it its own id."
                )
            repeated[node_id] = True
    report.duplicate_ids = list(repeated)
    return nodes.take(list(first_row.values())) if repeated else nodes


def _appended(old: Nodes, new: Nodes, report: ReadReport) -> Nodes:
    """Add the nodes that are new. Known ones keep their place and their values."""
    if new.numbers.shape[1] != old.numbers.shape[1]:
        raise ValueError(
            f"The new nodes have {new.numbers.shape[1]} numbers each, counting embeddings, but "
            f"the others have {old.numbers.shape[1]}."
        )
    known, label_of = set(old.ids), dict(zip(new.ids, new.labels, strict=True))
    fresh = new.take([row for row, node_id in enumerate(new.ids) if node_id not in known])
    if n_known := len(new.ids) - len(fresh.ids):
        report.notes.append(f"Nodes that were there already, and keep their values: {n_known:,}")
    ids, blocks = old.ids + fresh.ids, [old.numbers, fresh.numbers]
    is_sparse = any(map(sp.issparse, blocks))
    return Nodes(
        ids,
        {name: cells + fresh.fields[name] for name, cells in old.fields.items()},
        sp.vstack(list(map(sp.csr_array, blocks)), "csr") if is_sparse else np.vstack(blocks),
        [label_of.get(node_id, "") for node_id in ids],
    )


def _link(ids: list[str], edges: Edges, report: ReadReport) -> sp.csr_array:
    ends = np.array(edges.ids, dtype=object)
    pairs = pd.Index(ids, dtype=object).get_indexer(ends).astype(np.int32)[edges.pairs]
    kept = (pairs >= 0).all(axis=1)
    report.notes += edges.notes
    report.unknown_ids = ends[pd.unique(edges.pairs[pairs < 0])].tolist()
    report.n_unknown_edges = int((~kept).sum())
    report.n_self_loops = int((pairs[kept, 0] == pairs[kept, 1]).sum())
    if len(pairs) and not kept.any():
        raise ValueError(
            f"No edge joins two known nodes. The edges have ids such as "
            f"{some(report.unknown_ids[:3])}, and the nodes such as {some(ids[:3])}."
        )
    report.notes += _near_misses(ids, report.unknown_ids)
    weights = None if edges.weights is None else edges.weights[kept]
    return adjacency_from_edges(pairs[kept], n_nodes=len(ids), weights=weights)


def _near_misses(ids: list[str], unknown: list[str]) -> list[str]:
    """Point out an unknown id that a spreadsheet or a typist may have made of a known one."""

    def loosely(node_id: str) -> str:
        return fold(node_id).removesuffix(".0").lstrip("0")

    known = {loosely(node_id): node_id for node_id in ids} if unknown else {}
    near = [(each, known[loosely(each)]) for each in unknown if loosely(each) in known]
    return [f"Ids must match exactly: the edges' {a!r} is not the node {b!r}." for a, b in near[:1]]
