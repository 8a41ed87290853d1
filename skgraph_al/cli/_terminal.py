"""`skgraph-al label`: answer in the terminal."""

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skgraph_al.cli._common import expert_option, folder_argument, opened, say

if TYPE_CHECKING:
    from skgraph_al.project import Desk, Question

_KEYS = "[y]es  [n]o  [s]kip  other [c]lass  [u]ndo  [q]uit: "
_ANSWERS = {"y": True, "yes": True, "n": False, "no": False, "s": None, "skip": None}
_LONGEST_TEXT = 2000


@click.command()
@folder_argument
@expert_option
def label(folder: Path, expert: str | None) -> None:
    """Answer questions in the terminal."""
    from skgraph_al.project import Desk
    from skgraph_al.project._project import login_name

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
        key = _read(_KEYS, one_key=True).lower()
        if key in ("q", "quit"):
            return False
        if key in _ANSWERS:
            desk.answer(question.key, _ANSWERS[key], expert)
            return True
        if key in ("u", "undo"):
            if last := desk.last_answer(expert):
                desk.undo(last.entry, expert)
                return True
            say("Nothing to undo.")
        elif key in ("c", "class"):
            say("Classes: " + ", ".join(desk.project.classes))
            try:
                desk.answer(question.key, f"is {_read('Which one? ')}", expert)
                return True
            except ValueError:
                say("There is no such class.")


def _read(prompt: str, *, one_key: bool = False) -> str:
    if not (one_key and sys.stdin.isatty()):
        return input(prompt).strip()
    click.echo(prompt, nl=False)
    key = click.getchar()
    say(key)
    return key.strip()
