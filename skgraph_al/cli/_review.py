"""Commands that show how a project stands, correct it, and get the labels out."""

from pathlib import Path

import click

from skgraph_al.cli._common import OUTPUT, answer_line, expert_option, folder_argument, opened, say


@click.command()
@folder_argument
@click.option("--refit", is_flag=True, help="Measure anew how much predictions still change.")
def status(folder: Path, refit: bool) -> None:
    """Show progress, cost, and the signs that it is time to stop."""
    with opened(folder) as project:
        say(project.status(refit=refit))


@click.command()
@folder_argument
@click.option("--number", "-n", type=click.IntRange(min=1), help="Start one with N questions.")
def audit(folder: Path, number: int | None) -> None:
    """Measure accuracy with questions about random predictions.

    With -n, freeze the model's predictions and draw N of them. serve, label and ask then put those
    questions first. Without -n, show the results.
    """
    with opened(folder) as project:
        if number is not None:
            size = project.start_audit(number).size
            say(f"The next {size:,} questions are the audit's. Answer with serve, label or ask.")
        else:
            lines = [f"Audit {i}: {each}" for i, each in enumerate(project.audits(), start=1)]
            say("\n".join(lines) or "No audit yet. Start one with -n 100.")


@click.command()
@folder_argument
@click.option("--id", help="Only about this node.")
@click.option("--number", "-n", type=click.IntRange(min=1), default=20, show_default=True)
def log(folder: Path, id: str | None, number: int) -> None:
    """List the latest answers, with their entry numbers."""
    with opened(folder) as project:
        say("\n".join(map(answer_line, project.answers(id, last=number))) or "No answers yet.")


@click.command()
@folder_argument
@click.argument("entries", metavar="ENTRY...", type=int, nargs=-1, required=True)
@expert_option
def undo(folder: Path, entries: tuple[int, ...], expert: str | None) -> None:
    """Withdraw answers, by the entry numbers that log shows."""
    with opened(folder) as project:
        with project.store.db.transaction():
            undone = [project.undo(entry, expert) for entry in entries]
        say("\n".join(["Undone:", *map(answer_line, undone)]))


@click.command()
@folder_argument
def conflicts(folder: Path) -> None:
    """List the nodes whose answers leave no class."""
    with opened(folder) as project:
        found, catalog = project.conflicts(), project.store.catalog
        for node_id, answers in found.items():
            fields = catalog.describe(catalog.node(node_id))[1]
            say("  ".join([node_id, *(text[:80] for text in fields.values())]))
            say("\n".join(map(answer_line, answers)))
        say("Settle each with resolve or undo." if found else "No conflicts.")


@click.command()
@folder_argument
@click.argument("id")
@click.argument("label", metavar="CLASS")
@expert_option
def resolve(folder: Path, id: str, label: str, expert: str | None) -> None:
    """Give a node its class, and undo the answers against it."""
    with opened(folder) as project:
        undone = project.resolve(id, label, expert)
        say(
            "\n".join(
                [f"{id} is {label}. Answers undone: {len(undone)}", *map(answer_line, undone)]
            )
        )


@click.command(context_settings={"show_default": True})
@folder_argument
@click.option("--output", "-o", type=OUTPUT, default="labels.csv", help=".csv, .tsv or .parquet")
@click.option("--overwrite", is_flag=True, help="Replace a file that is not an earlier export.")
@click.option("--verbatim", is_flag=True, help="For programs: do not mark =... cells as text.")
def export(folder: Path, output: Path, overwrite: bool, verbatim: bool) -> None:
    """Write every node's id, label, probability and source."""
    with opened(folder) as project:
        n_marked = project.export(output, overwrite=overwrite, verbatim=verbatim)
        now = project.status(refit=True)
        say(f"Wrote {now.n_nodes:,} labels to {output}.")
        if now.classes_without_yes:
            say(f'Classes with no "yes" yet: {", ".join(now.classes_without_yes)}')
        if now.n_conflicts:
            say(f"Nodes with conflicting answers, exported as predicted: {now.n_conflicts:,}")
        if n_marked:
            say(
                f"Cells that a spreadsheet would run as formulas got an apostrophe: {n_marked:,}. "
                "For a program, use --verbatim or a .parquet file."
            )
