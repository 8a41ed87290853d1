"""Open GraphML, GML and npz files as a table of nodes and its edges."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import scipy.sparse as sp

from skgraph_al._tables import Table, as_text
from skgraph_al._text_file import TextFile
from skgraph_al.datasets._columns import Columns
from skgraph_al.datasets._edge_table import Edges, edges_of
from skgraph_al.datasets._npz import stored_arrays, stored_features, stored_labels, stored_matrix
from skgraph_al.graph import check_adjacency

Records = list[dict[str, Any]]


def open_graph_file(path: Path, columns: Columns) -> tuple[Table, Edges, Any]:
    """Return the nodes, the edges and any feature matrix in a graph file."""
    suffix = path.suffix.lower()
    if suffix == ".npz":
        try:
            return _open_npz(path, columns)
        except ValueError as error:
            raise ValueError(f"Cannot read {path.name}: {error}") from error
    if suffix not in (".gml", ".graphml", ".xml"):
        raise ValueError(f"{path.name} is not a graph file: expected .graphml, .gml or .npz.")

    import networkx as nx

    try:
        nodes, links = _parse_gml(path) if suffix == ".gml" else _parse_graphml(path)
    # NetworkX meets a malformed file with whatever error its parser runs into.
    except (nx.NetworkXError, ParseError, LookupError, TypeError, AttributeError, ValueError) as e:
        raise ValueError(f"Cannot read {path.name}: {e}") from e
    table = _table(path.name, nodes, "node", ["id"])
    # The edges name the file's own ids, though the user may want an attribute as the id.
    id_of = dict(zip(table.text("id"), table.text(columns.id), strict=True))
    ends = Columns(source="source", target="target", weight=columns.weight)
    edges = edges_of(_table(path.name, links, "edge", ["source", "target"]), ends)
    return table, edges._replace(ids=[id_of.get(end, end) for end in edges.ids]), None


def _table(name: str, records: Records, unit: str, first: list[str]) -> Table:
    header = list(dict.fromkeys([*first, *(key for record in records for key in record)]))
    places = range(1, len(records) + 1)
    return Table(name, header, lambda i: [each.get(header[i]) for each in records], places, unit)


def _links(edges: Iterable[Any], defaults: dict[str, Any]) -> Records:
    return [{**defaults, **data, "source": a, "target": b} for a, b, data in edges]


def _parse_gml(path: Path) -> tuple[Records, Records]:
    import networkx as nx

    # NetworkX refuses a repeated edge, which published files have, unless it reads a multigraph.
    text = "".join(TextFile(path).lines())
    text = re.sub(r"^\s*graph\s*\[", r"\g<0> multigraph 1 ", text, count=1, flags=re.M)
    graph = nx.parse_gml(text, label=None)
    nodes = [{**data, "id": node} for node, data in graph.nodes(data=True)]
    return nodes, _links(graph.edges(data=True), {})


def _parse_graphml(path: Path) -> tuple[Records, Records]:
    from networkx.readwrite.graphml import GraphMLReader

    nodes: Records = []

    # The graph alone would hide duplicate ids, and gain a node for each edge to an unknown one.
    class Reader(GraphMLReader):
        def add_node(self, graph: Any, element: Any, keys: Any, defaults: Any) -> None:
            nodes.append({**self.decode_data_elements(keys, element), "id": element.get("id")})
            super().add_node(graph, element, keys, defaults)

    # Hand-written files often leave out the namespace, without which NetworkX finds no graph.
    namespaced = f'<graphml xmlns="{Reader.NS_GRAPHML}">'.encode()
    data = path.read_bytes().replace(b"<graphml>", namespaced, 1)
    graphs = list(Reader(force_multigraph=True)(string=data))
    if len(graphs) != 1:
        raise ValueError(f"it holds {len(graphs)} GraphML graphs, and one is needed.")
    defaults = graphs[0].graph
    links = _links(graphs[0].edges(data=True), defaults["edge_default"])
    return [{**defaults["node_default"], **node} for node in nodes], links


def _open_npz(path: Path, columns: Columns) -> tuple[Table, Edges, Any]:
    with path.open("rb") as file:
        arrays = stored_arrays(file)
    stored = stored_matrix(arrays, "adj")
    if stored is None:
        try:
            stored = sp.load_npz(path)
        except (ValueError, KeyError) as error:
            raise ValueError(
                "It has no graph: expected adj_data, adj_indices, adj_indptr and adj_shape, or a "
                "matrix from scipy.sparse.save_npz."
            ) from error
    upper = sp.triu(check_adjacency(stored), format="coo")
    names = arrays.get("node_names", np.arange(upper.shape[0])).ravel().tolist()
    cells = {"id": [as_text(name) for name in names]}
    if columns.label is not None:
        codes, classes = stored_labels(arrays)
        cells["labels"] = [
            "" if k < 0 else str(k if classes is None else classes[k]) for k in codes
        ]
    if any(len(column) != upper.shape[0] for column in cells.values()):
        raise ValueError(f"Its node names or labels do not match its {upper.shape[0]} nodes.")
    ids, values = cells["id"], list(cells.values())
    table = Table(path.name, list(cells), values.__getitem__, range(len(ids)), "node")
    features = stored_features(arrays)
    edges = Edges(ids, np.column_stack([upper.row, upper.col]), upper.data)
    return table, edges, None if isinstance(features, str) else features
