"""Commands that put questions to experts: in a sheet or the browser."""

from pathlib import Path

import click

from skgraph_al.cli._common import INPUT, OUTPUT, expert_option, folder_argument, opened, say


@click.command(context_settings={"show_default": True})
@folder_argument
@click.option("--number", "-n", type=click.IntRange(min=1), default=50, help="How many.")
@click.option("--output", "-o", type=OUTPUT, default="questions.csv", help="A .csv or .tsv file.")
@expert_option
@click.option(
    "--days", type=click.FloatRange(0, min_open=True), default=7, help="How long they are reserved."
)
def ask(folder: Path, number: int, output: Path, expert: str | None, days: float) -> None:
    """Write the best next questions to a sheet."""
    from skgraph_al.project._records import how_to_answer

    with opened(folder) as project:
        questions = project.ask(number, expert, sheet=output, days=days)
        if questions:
            say(
                f'Wrote {len(questions):,} questions to {output}. Under "answer", put '
                f"{how_to_answer(project.store.catalog.codes())}; then load the sheet with tell."
            )
        else:
            say("No question is free for this expert.")
        # A sheet that was written over keeps its questions, an audit's too, from everyone.
        if (n_others := project.status().n_reserved - len(questions)) > 0:
            say(f"Earlier questions that are still reserved: {n_others:,}. release frees them.")


@click.command()
@folder_argument
@click.argument("sheet", type=INPUT)
@click.option("--expert", "-e", help="Who answered.  [default: who was asked]")
def tell(folder: Path, sheet: Path, expert: str | None) -> None:
    """Load the answers in a sheet: all of them, or none."""
    with opened(folder) as project:
        new, repeated, blank = project.tell(sheet, expert)
        say(f"{new:,} new answers, {repeated:,} loaded before, {blank:,} rows left blank.")
        if n_conflicts := project.status().n_conflicts:
            say(f"Nodes with conflicting answers: {n_conflicts:,}. conflicts lists them.")


@click.command()
@folder_argument
@click.option("--expert", "-e", help="Only this expert's.")
def release(folder: Path, expert: str | None) -> None:
    """Free reserved questions. Late answers to them still count."""
    with opened(folder) as project:
        say(f"Released {project.release(expert):,} questions.")


@click.command(context_settings={"show_default": True})
@folder_argument
@click.option("--host", default="127.0.0.1", help="Any address but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free one.")
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="Another name that browsers reach it by."
)
def serve(folder: Path, host: str, port: int, allow_host: tuple[str, ...]) -> None:
    """Answer questions in the browser.

    Where a token is needed, one is made and printed in the link. Set SKGRAPH_AL_TOKEN to keep the
    same one between runs.
    """
    import os

    with opened(folder) as project:
        from skgraph_al.web import Server

        token = os.environ.get("SKGRAPH_AL_TOKEN") or None
        click.echo("Preparing the model...", err=True)
        with Server(project, host, port, token=token, allowed_hosts=allow_host) as server:
            say(f"Open {server.url} (Ctrl-C stops; every answer is saved at once)")
            server.run()
