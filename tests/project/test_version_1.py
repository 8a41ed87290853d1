"""A project and an open sheet as format version 1 stored them. Never regenerate these files.

The data is generated: node i is a bird, a fish or a tree by i modulo 3, and links to node i + 3.
Every table of the format has rows, and the log has every kind of entry.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from skgraph_al.project import Project

TRUTH = {f"{number:03}": ["bird", "fish", "tree"][number % 3] for number in range(30)}


@pytest.fixture
def old(tmp_path):
    with Project(
        shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "old")
    ) as project:
        yield project


def test_everything_that_was_stored_is_there(old):
    assert old.classes == {"bird": "Has feathers", "fish": "", "tree": ""}
    assert old.experts == {"script a": None, "script b": ["fish"]}
    status = old.status()
    assert status.answers == {"yes": 6, "no": 3, "unknown": 1, "exact": 1, "given": 2}
    assert (status.audit, status.drift) == ((7, 24, 4, 0, 0, 0), (11, 5, 0))
    assert [each.entry for each in old.answers()] == [*range(1, 8), 9, 10, *range(12, 16)]
    assert list(old.conflicts()) == ["007"]

    graph = old.model.current().graph
    assert (graph.adjacency.nnz, graph.adjacency[1, 4], graph.columns.category) == (
        54,
        2,
        ("place",),
    )
    assert graph.nodes.fields["note"][29] == "Zoë 29"
    np.testing.assert_allclose(graph.nodes.numbers[3:6, 0], [0.03, np.nan, 2.05])


def test_work_goes_on(old, tmp_path):
    assert old.tell(old.folder / "questions.csv") == (3, 0, 0)
    old.resolve("007", "fish")
    old.resolve("008", "plant")  # the former name of "tree"
    for question in old.ask(3):
        old.answer(question.key, TRUTH[question.id] == question.label)
    labels = old.labels().set_index("id")
    assert labels["label"].to_dict() == TRUTH
    assert list(labels["source"][["000", "003"]]) == ["confirmed", "eliminated"]
    (more := tmp_path / "more.csv").write_text("id,title,place,size,note\n030,wing,air,0,\n")
    assert len(old.add(more).ids) == 31
