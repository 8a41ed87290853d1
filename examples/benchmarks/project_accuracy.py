"""Label the M10 papers from no labels with 600 scripted answers, and audit the result.

    python examples/benchmarks/project_accuracy.py FOLDER [--seeds 10]

FOLDER holds nodes.csv (id, title, field) and edges.csv. Only the script sees the field column.
A seed shuffles the rows of nodes.csv, which is all that varies the default questions.
"""

import argparse
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from _common import mean_and_spread, print_table

from skgraph_al.datasets import read_tables
from skgraph_al.project import Audit, Project
from skgraph_al.strategies import Random

CHECKPOINTS, BATCH = (200, 400, 600), 20
AUDITS_PER_RUN, AUDIT_SIZE = 200, 100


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


def main(folder: Path, n_seeds: int) -> None:
    """Print accuracy beside random questions, and how often the audit's interval is right."""
    nodes = pd.read_csv(folder / "nodes.csv", dtype=str, keep_default_na=False)
    truth = nodes.set_index("id")["field"]
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    covers, widths = [], []
    for seed in range(n_seeds):
        with tempfile.TemporaryDirectory() as scratch:
            shuffled = Path(scratch, "nodes.csv")
            nodes.sample(frac=1, random_state=seed).to_csv(shuffled, index=False)
            graph = read_tables(shuffled, folder / "edges.csv", text="title")
            for name, strategy in {"default": None, "random": Random(seed)}.items():
                Project.create(Path(scratch, name), graph, sorted(set(truth))).close()
                with Project(Path(scratch, name), strategy=strategy) as project:
                    answers: list[bool] = []
                    for checkpoint in CHECKPOINTS:
                        while len(answers) < checkpoint:
                            answers += answer(project, truth, BATCH)
                        overall, predicted = exported_accuracy(project, truth)
                        results[f"{checkpoint} answers"][name].append(overall)
                    results["predicted nodes only"][name].append(predicted)
                    results['share of "yes"'][name].append(np.mean(answers))
                    for number in range(AUDITS_PER_RUN if strategy is None else 0):
                        audit = audit_and_forget(project, truth, seed * AUDITS_PER_RUN + number)
                        low, high = audit.interval
                        covers.append(low <= predicted <= high)
                        widths.append(high - low)
    print_table(
        {k: {name: mean_and_spread(v) for name, v in row.items()} for k, row in results.items()}
    )
    print(
        f"{sum(covers)} of {len(covers)} audits of {AUDIT_SIZE} questions ({np.mean(covers):.1%}) "
        f"cover the true accuracy; the mean width is {100 * np.mean(widths):.1f} points."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    main(arguments.folder, arguments.seeds)
