"""The `skgraph-al` command. Commands import the library when they run, so help is instant."""

import click

from skgraph_al import __version__
from skgraph_al.cli._simulate import simulate


@click.group(commands=[simulate], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Label a graph by asking the yes/no questions that are worth asking."""
