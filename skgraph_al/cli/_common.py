"""What the project commands share: arguments, errors, and printing users' text."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from skgraph_al.project import Answer, Project

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)

folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
expert_option = click.option("--expert", "-e", help="Who answers.  [default: your login name]")

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: object) -> None:
    """Print text that may come from a user's files, without its terminal control codes."""
    click.echo(_CONTROLS.sub(" ", str(text)))


def split_names(*lists: str) -> list[str]:
    """Split comma-separated names. One that holds a comma goes in double quotation marks."""
    rows = csv.reader([" ".join(text.splitlines()) for text in lists], skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def answer_line(answer: "Answer") -> str:
    """Describe an entry of the log on one line."""
    word = "don't know" if answer.answer == "unknown" else answer.answer
    return (
        f"{answer.entry:>6}  {answer.at.astimezone():%Y-%m-%d %H:%M}  {answer.expert}  "
        f"{answer.id}  {answer.label}: {word}"
    )


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show a fault in the input, the disk or the memory as a message, not a traceback."""
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly when a pager quits
    except MemoryError as error:
        raise click.ClickException(str(error) or "This machine ran out of memory.") from error
    except (ImportError, OSError, ValueError) as error:
        raise click.ClickException(_CONTROLS.sub(" ", str(error))) from error


@contextmanager
def opened(folder: Path) -> Iterator["Project"]:
    """Open a project for the length of a command."""
    from skgraph_al.project import Project

    with plain_errors(), Project(folder) as project:
        yield project
