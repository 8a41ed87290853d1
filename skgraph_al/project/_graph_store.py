"""Keep a user's graph in the project file, as text and plain arrays."""

import io
import json
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al._memory import require_memory
from skgraph_al._tables import fold, some
from skgraph_al.datasets import UserGraph, extend_graph
from skgraph_al.datasets._arrays import CSR_PARTS, checked_csr
from skgraph_al.datasets._columns import Columns, Nodes
from skgraph_al.datasets._numbers import MISSING
from skgraph_al.project._catalog import MAX_CLASSES
from skgraph_al.project._database import Database, check_unused
from skgraph_al.project._files import draft_of
from skgraph_al.project._store import Store

# SQLite holds at most a gigabyte in one value.
_PART_BYTES = 2**26
_NO_LABEL = MISSING | {"-1", "none", "unknown", "unlabelled", "unlabeled"}


def create_store(folder: Path, graph: UserGraph, classes: Iterable[str] | None) -> None:
    """Write a new project file. It gets its name only once it is whole."""
    if isinstance(classes, str):
        raise ValueError(f"classes must be a list of names, got the one text {classes!r}.")
    names = _classes_in(graph) if classes is None else list(classes)
    if not 2 <= len(names) <= MAX_CLASSES:
        source = f" from the column {graph.columns.label!r}" if classes is None else ""
        raise ValueError(
            f"A project needs at least two classes and at most {MAX_CLASSES:,}, got "
            f"{some(names) or 'none'}{source}. List them, with commas between them in --classes."
        )
    _ = graph.features  # columns that give no features are refused now, not at the first question
    path = check_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with draft_of(path) as draft, closing(Database(draft, create=True)) as db:
        with db.transaction():
            store = Store(db)
            for name in names:
                store.catalog.add_class(name, classes[name] if isinstance(classes, Mapping) else "")
            _save_graph(store, graph)
        check_unused(folder)


def extend_store(store: Store, *files: Any, **options: Any) -> UserGraph:
    """Add the nodes and edges of more files, and return the grown graph."""
    graph, revision = load_graph(store.db)
    grown = extend_graph(graph, *files, **options)
    _ = grown.features
    with store.db.transaction():
        if store.db.setting("revision") != revision:
            raise ValueError("Someone else added nodes at the same time. Add these again.")
        _save_graph(store, grown)
    return grown


def _save_graph(store: Store, graph: UserGraph) -> None:
    """Store a graph that starts with the stored nodes, and log the labels that came with it."""
    db, fields = store.db, graph.nodes.fields
    with db.transaction():
        rows = (
            (node, graph.ids[node], json.dumps({name: fields[name][node] for name in fields}))
            for node in range(db.value("SELECT count(*) FROM nodes"), len(graph.ids))
        )
        db.run_many("INSERT INTO nodes VALUES (?, ?, ?)", rows)
        _save_matrix(db, "adjacency", graph.adjacency)
        _save_matrix(db, "numbers", graph.nodes.numbers)
        # Counting words is the slow part of opening a project with text.
        if graph.columns.text:
            _save_matrix(db, "features", graph.features)
        db.set_setting("columns", asdict(graph.columns))
        db.set_setting("n_neighbors", graph.n_neighbors)
        db.set_setting("revision", (db.setting("revision") or 0) + 1)
        _log_labels(store, graph)


def load_graph(db: Database) -> tuple[UserGraph, int]:
    """Return the stored graph, without labels, and the number of its revision."""
    with db.transaction(write=False):
        rows = db.run("SELECT id, fields FROM nodes ORDER BY node")
        adjacency, numbers, features = (
            _load_matrix(db, name) for name in ("adjacency", "numbers", "features")
        )
        stored, n_neighbors, revision = map(db.setting, ("columns", "n_neighbors", "revision"))
    columns, records = Columns(**stored), json.loads(f"[{','.join(text for _, text in rows)}]")
    fields = {name: [record[name] for record in records] for name in columns.shown}
    nodes = Nodes([node_id for node_id, _ in rows], fields, numbers, [""] * len(rows))
    graph = UserGraph(nodes, adjacency, columns, n_neighbors)
    if features is not None:
        graph.features = features
    return graph, revision


def _classes_in(graph: UserGraph) -> list[str]:
    """Return the classes that a graph's labels name, each in its first spelling."""
    spelling = {fold(label): label for label in reversed(dict.fromkeys(graph.nodes.labels))}
    return [spelling[key] for key in sorted(spelling.keys() - _NO_LABEL)]


def _log_labels(store: Store, graph: UserGraph) -> None:
    codes = store.catalog.codes()
    # The reader makes 1 of the label 1.0, which may be the very name of a class.
    codes = {name.removesuffix(".0"): code for name, code in codes.items()} | codes
    code_of = {label: codes.get(fold(label)) for label in dict.fromkeys(graph.nodes.labels)}
    others = [label for label, code in code_of.items() if code is None]
    if unknown := [label for label in others if fold(label) not in _NO_LABEL]:
        raise ValueError(
            f"The column {graph.columns.label!r} has the labels {some(unknown)}, which are not "
            f"among the classes {some(list(store.catalog.classes()), 20)}."
        )
    if marks := [label for label in others if label]:
        graph.report.notes.append(f"Read as no label, not as a class: {some(marks)}")
    given = enumerate(map(code_of.get, graph.nodes.labels))
    store.give((node, code) for node, code in given if code is not None)


def _save_matrix(db: Database, name: str, matrix: Any) -> None:
    buffer = io.BytesIO()
    if sp.issparse(matrix):
        np.savez(buffer, **{part: getattr(matrix, part) for part in CSR_PARTS})
    else:
        np.savez(buffer, dense=matrix)
    data = buffer.getbuffer()
    db.run("DELETE FROM matrices WHERE name = ?", name)
    for part, start in enumerate(range(0, len(data), _PART_BYTES)):
        db.run(
            "INSERT INTO matrices VALUES (?, ?, ?)", name, part, data[start : start + _PART_BYTES]
        )


def _load_matrix(db: Database, name: str) -> Any:
    sizes = db.run("SELECT part, length(data) FROM matrices WHERE name = ? ORDER BY part", name)
    if not sizes:
        return None
    require_memory(2 * sum(size for _, size in sizes), f"Loading the project's {name}")
    buffer = io.BytesIO()
    for part, _ in sizes:
        buffer.write(db.value("SELECT data FROM matrices WHERE name = ? AND part = ?", name, part))
    buffer.seek(0)
    with np.load(buffer, allow_pickle=False) as arrays:
        if "dense" in arrays:
            return arrays["dense"]
        return checked_csr(name, *(arrays[part] for part in CSR_PARTS))
