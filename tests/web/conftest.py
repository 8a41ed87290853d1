import csv
import threading
from contextlib import ExitStack

import pytest

from skgraph_al.datasets import read_tables
from skgraph_al.project import Project
from skgraph_al.web import Server

MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> =SUM(A1)"


@pytest.fixture
def markup():
    return MARKUP


@pytest.fixture
def project(tmp_path):
    """Eight nodes that all link to each other, with markup wherever a user's text can go."""
    ids = [f"00{number}<b>" for number in range(8)]
    tables = {
        "nodes.csv": [("id", "title"), *((each, f"{MARKUP} {'w' * 90}") for each in ids)],
        "edges.csv": [(a, b) for a in ids for b in ids if a < b],
    }
    for name, rows in tables.items():
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    graph = read_tables(tmp_path / "nodes.csv", tmp_path / "edges.csv", show="title")
    classes = dict.fromkeys(["<i>bird</i>", "fish", "tree"], MARKUP)
    with Project.create(tmp_path / "work", graph, classes) as project:
        yield project


@pytest.fixture
def serve(project):
    """Start real servers on loopback, and stop them after the test."""
    with ExitStack() as stack:

        def serve(**options):
            server = stack.enter_context(Server(project, port=0, **options))
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            return server

        yield serve
