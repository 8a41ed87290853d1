"""Label the M10 papers from no labels with 600 scripted answers, and audit the result.

    python examples/benchmarks/project_accuracy.py FOLDER [--jobs 2]

FOLDER holds nodes.csv (id, title, field) and edges.csv. Only the script sees the field column.
A seed shuffles the rows of nodes.csv, which is all that varies the default questions.
"""

import tempfile
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from _common import Command, mean_and_spread

from skgraph_al.datasets import read_tables
from skgraph_al.project import Audit, Project
from skgraph_al.strategies import Random

CHECKPOINTS, BATCH = (200, 400, 600), 20
AUDITS_PER_RUN, AUDIT_SIZE = 200, 100
PREDICTED = f"{CHECKPOINTS[-1]}, predicted nodes only"


class Forget(Exception):
    """Rolls an audit back, so that the next one judges the same model."""


def answer(project: Project, truth: pd.Series, n: int) -> list[bool]:
    """Ask `n` questions, and answer them from the true labels."""
    questions = project.ask(n, "script")
    answers = [truth[each.id] == each.label for each in questions]
    with project.store.db.transaction():
        for question, yes in zip(questions, answers, strict=True):
            project.answer(question.key, yes)
    return answers


def exported_accuracy(project: Project, truth: pd.Series) -> tuple[float, float]:
    """Return the accuracy of the exported file: on all nodes, and on the predicted ones."""
    project.export(project.folder / "labels.csv")
    labels = pd.read_csv(project.folder / "labels.csv", dtype=str)
    is_right = labels["label"] == labels["id"].map(truth)
    return is_right.mean(), is_right[labels["source"] == "predicted"].mean()


def audit_and_forget(project: Project, truth: pd.Series, seed: int) -> Audit:
    """Play one audit."""
    with suppress(Forget), project.store.db.transaction():
        project.start_audit(AUDIT_SIZE, random_state=seed)
        answer(project, truth, AUDIT_SIZE)
        audit = project.audits()[-1]
        raise Forget
    return audit


def play(project: Project, truth: pd.Series) -> dict[str, float]:
    """Answer up to each checkpoint, and return the accuracies."""
    answers: list[bool] = []
    row = {}
    for checkpoint in CHECKPOINTS:
        while len(answers) < checkpoint:
            answers += answer(project, truth, BATCH)
        row[f"{checkpoint} answers"], predicted = exported_accuracy(project, truth)
    return row | {PREDICTED: predicted, 'Share of "yes"': np.mean(answers)}


def measure(folder: Path, seed: int) -> tuple[dict[str, dict[str, float]], np.ndarray]:
    """Return each strategy's accuracies, and the intervals of the default one's audits."""
    nodes = pd.read_csv(folder / "nodes.csv", dtype=str, keep_default_na=False)
    truth, rows, intervals = nodes.set_index("id")["field"], {}, []
    with tempfile.TemporaryDirectory() as scratch:
        shuffled = Path(scratch, "nodes.csv")
        nodes.sample(frac=1, random_state=seed).to_csv(shuffled, index=False)
        graph = read_tables(shuffled, folder / "edges.csv", text="title")
        for name, strategy in {"Default": None, "Random nodes": Random(seed)}.items():
            Project.create(Path(scratch, name), graph, sorted(set(truth))).close()
            with Project(Path(scratch, name), strategy=strategy) as project:
                rows[name] = play(project, truth)
                for number in range(AUDITS_PER_RUN if strategy is None else 0):
                    audit = audit_and_forget(project, truth, seed * AUDITS_PER_RUN + number)
                    intervals.append(audit.interval)
    return rows, np.array(intervals)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    command = Command.parse(parser)
    runs, intervals = zip(*command.each_seed(measure, command.extras.folder), strict=True)
    accuracies = {
        name: {column: mean_and_spread([run[name][column] for run in runs]) for column in row}
        for name, row in runs[0].items()
    }
    command.publish("project_accuracy", accuracies)

    lows, highs = np.transpose(intervals)
    truths = np.array([run["Default"][PREDICTED] for run in runs])
    covers = (lows <= truths) & (truths <= highs)
    audits = {
        "Held the true accuracy": f"{covers.sum():,} ({covers.mean():.1%})",
        "Mean width of the interval": f"{100 * np.mean(highs - lows):.1f} points",
    }
    command.publish("project_audits", {f"{covers.size:,} audits of {AUDIT_SIZE} questions": audits})
