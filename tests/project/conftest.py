import csv

import pytest

from skgraph_al.datasets import read_tables
from skgraph_al.project import Project

CLASSES = {"bird": "Has feathers", "fish": "", "tree": ""}
WORDS = {"bird": "wing beak nest", "fish": "fin gill scale", "tree": "leaf bark root"}
ODD_IDS = ["007", "7", "=SUM(A1)", "1E5", "Zoë, jr", "-3"]


@pytest.fixture(scope="session")
def truth():
    ids = [*ODD_IDS, *(f"n{number}" for number in range(len(ODD_IDS), 60))]
    return {node_id: list(CLASSES)[number % 3] for number, node_id in enumerate(ids)}


@pytest.fixture(scope="session")
def graph(truth, tmp_path_factory):
    """Sixty nodes in three rings, one per class."""
    folder, ids = tmp_path_factory.mktemp("files"), list(truth)
    titles = [
        f"{WORDS[truth[each]].split()[i // 3 % 3]} sample{i % 7}" for i, each in enumerate(ids)
    ]
    titles[0] = "=HYPERLINK(A1) wing;=1+1"
    tables = {
        "nodes.csv": [("id", "title"), *zip(ids, titles, strict=True)],
        "edges.csv": zip(ids, ids[3:] + ids[:3], strict=True),
    }
    for name, rows in tables.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    return read_tables(folder / "nodes.csv", folder / "edges.csv", text="title")


@pytest.fixture
def project(graph, tmp_path):
    with Project.create(tmp_path / "work", graph, CLASSES) as project:
        yield project


@pytest.fixture
def say(project, tmp_path):
    """Log answers to questions of the test's choosing, as rows of "id,class,answer"."""

    def say(*rows, expert="ann"):
        (sheet := tmp_path / "said.csv").write_text("\n".join(["id,class,answer", *rows]))
        return project.tell(sheet, expert)

    return say


@pytest.fixture
def play(project, truth):
    """Ask `n` questions and answer them truthfully."""

    def play(n, expert="ann"):
        questions = project.ask(n, expert)
        for each in questions:
            project.answer(each.key, truth[each.id] == each.label)
        return questions

    return play
