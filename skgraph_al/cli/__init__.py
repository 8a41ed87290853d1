"""The `skgraph-al` command. Commands import the library when they run, so help is instant."""

import click

from skgraph_al import __version__
from skgraph_al.cli._answering import ask, release, serve, tell
from skgraph_al.cli._review import audit, conflicts, export, log, resolve, status, undo
from skgraph_al.cli._setup import add, add_class, edit_class, expert, init
from skgraph_al.cli._simulate import simulate
from skgraph_al.cli._terminal import label

_SECTIONS = {
    "Label a graph": [init, serve, label, ask, tell, status, audit, export],
    "Review answers": [log, undo, conflicts, resolve, release],
    "Change a project": [add, add_class, edit_class, expert],
    "Compare strategies": [simulate],
}


class _Sections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:<10}", c.get_short_help_str(66)) for c in commands])


@click.group(
    cls=_Sections,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Label a graph by asking the yes/no questions that are worth asking."""
