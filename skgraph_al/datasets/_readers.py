"""Read a user's own graph from node and edge tables, or from one graph file."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from skgraph_al._tables import FilePath, Source, Table, frame_table, is_frame
from skgraph_al._text_file import TextFile
from skgraph_al.datasets._columns import Columns, expand_ranges
from skgraph_al.datasets._edge_table import read_edge_table
from skgraph_al.datasets._graph_files import open_graph_file
from skgraph_al.datasets._parquet import is_parquet, read_parquet
from skgraph_al.datasets._user_graph import UserGraph, build_graph

Names = str | Sequence[str]


def read_tables(
    nodes: Source,
    edges: Source = None,
    *,
    id: str = "id",
    text: Names = (),
    category: Names = (),
    number: Names = (),
    show: Names = (),
    label: str | None = None,
    embeddings: Any = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    header: bool = True,
    n_neighbors: int = 10,
) -> UserGraph:
    """Read a graph from CSV, TSV, Parquet or pandas tables. Only the named columns are used.

    Parameters
    ----------
    nodes : path or DataFrame
        One row per node.
    edges : path or DataFrame, optional
        One row per edge, with or without a header. Without it, each node is linked with its
        `n_neighbors` nearest by features.
    id : str, default="id"
        The column of node ids. They are kept as text, so "007" is not "7".
    text, category, number : str or list of str
        Columns that become TF-IDF, one-hot and numeric features. A number column may be a range,
        "first:last".
    show : str or list of str
        Columns to show with a question, but not to learn from.
    label : str, optional
        The column of known labels, blank where unknown. It cannot be a feature.
    embeddings : matrix or path of an .npy file, optional
        More features, one row per row of `nodes`.
    source, target, weight : str, optional
        Columns of `edges`; "1", "2" and so on if it has no header.
    header : bool, default=True
        If False, `nodes` has no header and its columns are "1", "2" and so on.
    n_neighbors : int, default=10

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     nodes, edges = pathlib.Path(folder, "nodes.csv"), pathlib.Path(folder, "edges.csv")
    ...     _ = nodes.write_text("id;title\\n007;red fox\\n7;red kite\\n8;grey fox\\n")
    ...     _ = edges.write_text("007,7\\n7,99\\n")
    ...     graph = read_tables(nodes, edges, text="title")
    >>> graph
    UserGraph(3 nodes, 1 edges, 2 features)
    >>> print(graph.report)
    Edges to unknown nodes, left out: 1 (ids '99')
    Isolated nodes: 1 (ids '8')
    """
    columns = Columns(id, text, category, number, show, label, source, target, weight, header)
    table = _open_table(nodes, columns)
    columns = expand_ranges(columns, table)
    read_edges = None if edges is None else partial(read_edge_table, edges, columns)
    return build_graph(table, columns, read_edges, embeddings, n_neighbors)


def read_graph_file(
    path: FilePath,
    *,
    id: str = "id",
    text: Names = (),
    category: Names = (),
    number: Names = (),
    show: Names = (),
    label: str | None = None,
    embeddings: Any = None,
    weight: str | None = None,
    n_neighbors: int = 10,
) -> UserGraph:
    """Read a graph from a GraphML, GML or npz file.

    The parameters are those of `read_tables`, with attributes in the place of columns. An npz
    file has the layout of `load_npz`, labels or not, or comes from `scipy.sparse.save_npz`. Its
    features are used unless `embeddings` are given, and its labels only with `label="labels"`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "pair.gml")
    ...     _ = path.write_text('graph [ node [ id 1 kind "a" ] node [ id 2 ] '
    ...                         'edge [ source 1 target 2 ] ]')
    ...     read_graph_file(path, label="kind").labels
    array(['a', ''], dtype=object)
    """
    columns = Columns(id, text, category, number, show, label, weight=weight)
    table, edges, features = open_graph_file(Path(path).expanduser(), columns)
    vectors = features if embeddings is None else embeddings
    return build_graph(table, expand_ranges(columns, table), lambda _: edges, vectors, n_neighbors)


def extend_graph(
    graph: UserGraph,
    nodes: Source = None,
    edges: Source = None,
    *,
    graph_file: FilePath | None = None,
    embeddings: Any = None,
) -> UserGraph:
    """Return `graph` with the nodes and edges of more files, which have the same columns.

    Known nodes keep their place and values, so a whole file may be given again after it grew.
    The label column may be absent. The result's labels are those of the new files.
    """
    if (graph_file is None) == (nodes is None and edges is None):
        raise ValueError("Give either tables of nodes or edges, or one graph file.")
    columns, table, read_edges = graph.columns, None, None
    if graph_file is not None:
        table, links, features = open_graph_file(Path(graph_file).expanduser(), columns)
        read_edges, embeddings = (lambda _: links), features if embeddings is None else embeddings
    if nodes is not None:
        table = _open_table(nodes, columns)
    if edges is not None:
        read_edges = partial(read_edge_table, edges, columns)
    if table is not None and columns.label is not None and columns.label not in table:
        columns = replace(columns, label=None)
    grown = build_graph(table, columns, read_edges, embeddings, graph.n_neighbors or 10, graph)
    grown.columns = graph.columns
    return grown


def _open_table(path: Source, columns: Columns) -> Table:
    if is_frame(path):
        return frame_table(path, "The node table")
    if is_parquet(path):
        return read_parquet(path)
    if Path(path).suffix.lower() in (".gml", ".graphml", ".npz"):
        raise ValueError(f"{Path(path).name} is a graph file (--graph), not a table of nodes.")
    file = TextFile(path)
    if not columns.header:
        return file.numbered_table()
    table = file.table([columns.id, *columns.features, *columns.show, columns.label or columns.id])
    # A row of data may hold a "1" too, and would be taken for the header.
    if columns.id.isdecimal() and not "".join(table.header).isdecimal():
        raise ValueError(
            f"The id column is given by number. Give its name, or say that {file.name} has no "
            "header (--no-header)."
        )
    return table
