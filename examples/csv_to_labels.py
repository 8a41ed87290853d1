"""From two CSV files to a label for every node, with a script in the expert's seat. Offline.

    python examples/csv_to_labels.py [FOLDER]

With a FOLDER the files stay, and `skgraph-al serve FOLDER/project` lets you answer yourself.
"""

import csv
import random
import sys
import tempfile
from pathlib import Path

from skgraph_al.datasets import make_graph, read_tables
from skgraph_al.project import Project

FIELDS = {
    "astronomy": "Stars, planets, galaxies and the instruments that observe them",
    "ecology": "Plants and animals, and how they live together",
    "economics": "Markets, prices, work and public policy",
    "geology": "Rocks, earthquakes, volcanoes and the Earth's past",
    "medicine": "Diseases in people, and their treatment",
}
SUBJECTS = {
    "astronomy": "dwarf galaxies, solar flares, exoplanet orbits, pulsar timing, comet tails",
    "ecology": "pollinator decline, kelp forests, bird migration, invasive grasses, coral growth",
    "economics": "housing prices, wage gaps, trade tariffs, household debt, bank lending",
    "geology": "fault slip, basalt flows, river sediments, glacial moraines, mantle plumes",
    "medicine": "childhood asthma, insulin dosing, stroke recovery, vaccine uptake, sleep apnoea",
}
# A third of the titles give no field away; only their citations do.
VAGUE = "rare events, seasonal cycles, long-term change, regional differences, missing records"
TITLES = [
    "Twenty years of {}: what the records show",
    "A simple model of {} and its limits",
    "Measuring {} with sparse and noisy data",
    "Early warning signs in {}",
    "Why estimates of {} disagree",
    "New evidence on {} from a repeated survey",
]


def write_files(folder: Path, n_papers: int = 2000) -> dict[str, str]:
    """Make up papers that cite each other, and return each one's true field."""
    graph, rng = make_graph(n_papers, len(FIELDS), n_features=0, random_state=0), random.Random(0)
    truth = {f"P{node:04}": list(FIELDS)[label] for node, label in enumerate(graph.labels)}
    ids = list(truth)
    with (folder / "nodes.csv").open("w", newline="") as file:
        csv.writer(file).writerow(["id", "title"])
        for paper, field in truth.items():
            subject = rng.choice((VAGUE if rng.random() < 1 / 3 else SUBJECTS[field]).split(", "))
            csv.writer(file).writerow([paper, rng.choice(TITLES).format(subject)])
    with (folder / "edges.csv").open("w", newline="") as file:
        pairs = zip(*graph.adjacency.nonzero(), strict=True)
        csv.writer(file).writerows((ids[a], ids[b]) for a, b in pairs if a < b)
    return truth


def main(folder: Path) -> None:
    """Label the papers with 100 questions, and check the result with 100 more."""
    folder.mkdir(parents=True, exist_ok=True)
    truth = write_files(folder)
    graph = read_tables(folder / "nodes.csv", folder / "edges.csv", id="id", text="title")
    print(graph, graph.report, sep="\n")

    with Project.create(folder / "project", graph, FIELDS) as project:

        def answer(n_questions: int) -> None:
            for question in project.ask(n_questions, "script"):
                project.answer(question.key, truth[question.id] == question.label)

        for _ in range(10):
            answer(10)
        project.start_audit(100)
        answer(100)
        print(f"\n{project.status(refit=True)}\n")

        project.export(folder / "labels.csv")
        labels = project.labels()
    print(labels.head().to_string(index=False))
    print(f"\nTrue accuracy: {(labels['label'] == labels['id'].map(truth)).mean():.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
