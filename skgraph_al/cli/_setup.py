"""Commands that make a project, and change its graph, classes and experts."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skgraph_al.cli._common import INPUT, folder_argument, opened, plain_errors, say, split_names

if TYPE_CHECKING:
    from skgraph_al.datasets import UserGraph

_nodes = click.option("--nodes", type=INPUT, help="A CSV, TSV or Parquet table, one row per node.")
_edges = click.option("--edges", type=INPUT, help="A table of edges, with or without a header.")
_graph = click.option("--graph", type=INPUT, help="A GraphML, GML or npz file, instead of tables.")
_embeddings = click.option("--embeddings", type=INPUT, help="An .npy matrix, one row per node.")


def _columns(name: str, help: str) -> Any:
    return click.option(
        name,
        multiple=True,
        metavar="COLUMNS",
        callback=lambda context, option, lists: split_names(*lists),
        help=help,
    )


@click.command()
@folder_argument
@_nodes
@_edges
@_graph
@click.option("--id", default="id", metavar="COLUMN", show_default=True, help="The node ids.")
@_columns("--text", "Text to learn from and show.")
@_columns("--category", "Categories to learn from and show.")
@_columns("--number", "Numbers to learn from; FIRST:LAST is a range.")
@_columns("--show", "To show, but not to learn from.")
@_embeddings
@click.option("--label", metavar="COLUMN", help="Known labels, blank where unknown.")
@click.option("--classes", metavar='"A,B,C"', help="The classes.  [default: those in --label]")
@click.option("--describe", nargs=2, multiple=True, metavar="CLASS TEXT", help="Explain a class.")
@click.option("--source", metavar="COLUMN", help="One end of an edge.  [default: found by name]")
@click.option("--target", metavar="COLUMN", help="The other end.")
@click.option("--weight", metavar="COLUMN", help="Edge weights.")
@click.option("--no-header", is_flag=True, help="The node table has none; columns are 1, 2, ...")
@click.option(
    "--neighbours",
    "n_neighbors",
    type=click.IntRange(1, 1000),
    default=10,
    show_default=True,
    help="With no edges, link each node with this many like it.",
)
def init(
    folder: Path,
    nodes: Path | None,
    edges: Path | None,
    graph: Path | None,
    classes: str | None,
    describe: tuple[tuple[str, str], ...],
    source: str | None,
    target: str | None,
    no_header: bool,
    **columns: Any,
) -> None:
    """Make a labelling project from your files.

    COLUMNS are names with commas between them. Columns that you do not name are not used.
    """
    if (nodes is None) == (graph is None) or (graph and (edges or source or target or no_header)):
        raise click.UsageError("Give --nodes, and --edges if you have them; or else --graph alone.")
    if classes is None and (describe or columns["label"] is None):
        raise click.UsageError('Name the classes, as in --classes "a,b,c".')

    from skgraph_al.project import Project
    from skgraph_al.project._database import check_unused

    with plain_errors():
        check_unused(folder)
        names = None if classes is None else _described(split_names(classes), describe)

        from skgraph_al.datasets import read_graph_file, read_tables

        if nodes is not None:
            read = read_tables(
                nodes, edges, source=source, target=target, header=not no_header, **columns
            )
        elif graph is not None:
            read = read_graph_file(graph, **columns)
        with Project.create(folder, read, names) as project:
            status = project.status()
        n_classes, n_given = len(status.confirmed), status.answers["given"]
        say(f"Made {folder}, with {n_classes} classes and {n_given:,} known labels.")
        _report(read)
        quoted = shlex.quote(str(folder))
        say(f"Answer its questions with: skgraph-al serve {quoted} (or label, or ask)")


@click.command()
@folder_argument
@_nodes
@_edges
@_graph
@_embeddings
def add(
    folder: Path,
    nodes: Path | None,
    edges: Path | None,
    graph: Path | None,
    embeddings: Path | None,
) -> None:
    """Add nodes and edges. The files have the same columns as the first."""
    with opened(folder) as project:
        before = project.status().n_nodes
        grown = project.add(nodes, edges, graph_file=graph, embeddings=embeddings)
        say(f"Added {len(grown.ids) - before:,} nodes.")
        _report(grown)


@click.command("add-class")
@folder_argument
@click.argument("name")
@click.option("--description", default="", help="Shown with its questions.")
def add_class(folder: Path, name: str, description: str) -> None:
    """Add a class. Labels reached by elimination reopen."""
    with opened(folder) as project:
        n_eliminated = sum(project.status().eliminated.values())
        project.add_class(name, description)
        say(f"Added {name}. Labels reached by elimination that are open again: {n_eliminated:,}")


@click.command("edit-class")
@folder_argument
@click.argument("name")
@click.option("--name", "new_name", help="Its new name.")
@click.option("--description", help="Shown with its questions.")
def edit_class(folder: Path, name: str, new_name: str | None, description: str | None) -> None:
    """Rename or describe a class."""
    if new_name is None and description is None:
        raise click.UsageError("Give --name, --description or both.")
    with opened(folder) as project:
        project.edit_class(name, new_name=new_name, description=description)
        say(f"Changed {name}.")


@click.command()
@folder_argument
@click.argument("name", required=False)
@click.option("--classes", metavar='"A,B"', help="Ask NAME only about these.")
@click.option("--all-classes", is_flag=True, help="Ask NAME about every class.")
def expert(folder: Path, name: str | None, classes: str | None, all_classes: bool) -> None:
    """List the experts, or set which classes one of them knows."""
    if (name is not None) != (classes is not None) + all_classes:
        raise click.UsageError("Give NAME with either --classes or --all-classes, or none of them.")
    with opened(folder) as project:
        if name is not None:
            project.set_expert(name, None if classes is None else split_names(classes))
        lines = [
            f"{who}: {', '.join(known or ['all classes'])}"
            for who, known in project.experts.items()
        ]
        say("\n".join(lines) or "No experts yet.")


def _described(names: list[str], descriptions: tuple[tuple[str, str], ...]) -> dict[str, str]:
    from skgraph_al._tables import fold

    texts = {fold(name): text for name, text in descriptions}
    if strangers := texts.keys() - set(map(fold, names)):
        raise ValueError(f"--describe names {sorted(strangers)}, but --classes has {names}.")
    return {name: texts.get(fold(name), "") for name in names}


def _report(graph: "UserGraph") -> None:
    say(f"The graph has {graph.summary}.\n{graph.report}".rstrip())
