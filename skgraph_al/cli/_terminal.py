"""`skgraph-al label`: answer in the terminal."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skgraph_al.cli._common import expert_option, folder_argument, opened, say

if TYPE_CHECKING:
    from skgraph_al.project import Desk, Question

_KEYS = "[y]es  [n]o  [s]kip  other [c]lass  [u]ndo  [q]uit, then Enter: "
_LONGEST_TEXT = 2000


@click.command()
@folder_argument
@expert_option
def label(folder: Path, expert: str | None) -> None:
    """Answer questions in the terminal."""
    from skgraph_al.project import Desk
    from skgraph_al.project._project import login_name

    click.echo("Preparing the model...", err=True)
    with opened(folder) as project, Desk(project) as desk:
        name = expert or login_name()
        try:
            while question := desk.question(name):
                _show(desk, question)
                if not _take_reply(desk, question, name):
                    break
            else:
                say("\nNo question is left for you.")
        except (EOFError, KeyboardInterrupt):
            say("")
        desk.leave(name)
        say(f"Every answer is saved. The project has {project.status().n_answers:,}.")


def _show(desk: "Desk", question: "Question") -> None:
    say(f"\nNode {question.id}")
    for name, text in question.fields.items():
        say(textwrap.fill(f"  {name}: {text[:_LONGEST_TEXT]}", 100, subsequent_indent="    "))
    if counts := desk.neighbours(question.id).counts:
        say("  Labelled neighbours: " + ", ".join(f"{n} {name}" for name, n in counts.items()))
    say(f"Is it {question.label}?" + (f" ({question.description})" if question.description else ""))


def _take_reply(desk: "Desk", question: "Question", expert: str) -> bool:
    """Act on one reply, and return whether to go on."""
    while True:
        # Whole lines, not single keys: the "s" of a typed "yes" would skip the next question.
        reply = input(_KEYS).strip()
        key = reply.lower()
        if key in ("q", "quit"):
            return False
        if key in ("u", "undo"):
            if last := desk.last_answer(expert):
                desk.undo(last.entry, expert)
                return True
            say("Nothing to undo.")
        elif reply:
            if key in ("c", "class"):
                say("Classes: " + ", ".join(desk.project.classes))
                reply = f"is {input('Which one? ')}"
            try:
                desk.answer(question.key, None if key == "s" else reply, expert)
                return True
            except ValueError as error:
                say("There is no such class." if key in ("c", "class") else error)
