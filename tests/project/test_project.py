import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skgraph_al.datasets import read_tables
from skgraph_al.labels import Targets
from skgraph_al.project import Project, StorageError
from skgraph_al.project._knowledge import Entry, judge


def row(project, node_id):
    return tuple(project.labels().set_index("id").loc[node_id])


def test_from_no_labels_to_a_labelled_graph(project, play, truth):
    with pytest.raises(ValueError, match="no answers yet"):
        project.labels()
    asked = [each[1:3] for _ in range(6) for each in play(5)]
    labels = project.labels()
    assert len(set(asked)) == 30
    assert list(labels["id"]) == list(truth)
    assert (labels["label"] == list(truth.values())).mean() > 0.9
    with Project(project.folder) as reopened:
        assert reopened.labels().equals(labels)


def test_questions_run_out_when_every_node_is_settled(project, play, truth):
    while play(60):
        pass
    labels = project.labels()
    assert list(labels["label"]) == list(truth.values())
    assert set(labels["source"]) <= {"confirmed", "eliminated"}


def test_a_new_class_reopens_eliminated_labels_only(project, say):
    say("007,bird,yes", "7,bird,no", "7,tree,no", "n6,fish,no")
    assert row(project, "007") == ("bird", 1, "confirmed")
    assert row(project, "7") == ("fish", 1, "eliminated")
    assert row(project, "n6")[2] == "predicted"
    project.add_class("algae")
    assert row(project, "007") == ("bird", 1, "confirmed")
    assert row(project, "7")[::2] in {("fish", "predicted"), ("algae", "predicted")}
    assert "7" in [each.id for each in project.ask(60)]


def test_renaming_keeps_answers(project, say):
    say("007,bird,yes")
    project.edit_class("BIRD", new_name="zoo bird", description="Flies")
    assert row(project, "007")[0] == "zoo bird"
    assert project.classes["zoo bird"] == "Flies"
    with pytest.raises(ValueError, match="already a class 'fish'"):
        project.edit_class("tree", new_name="Fish")


def test_nodes_added_midway(project, say, tmp_path):
    say("007,bird,yes", "7,fish,yes")
    project.labels()
    (tmp_path / "n.csv").write_text("id,title\n0007,fin gill\n")
    (tmp_path / "e.csv").write_text("0007,7\n")
    with Project(project.folder) as other:
        other.add(tmp_path / "n.csv", tmp_path / "e.csv")
    assert row(project, "0007")[::2] == ("fish", "predicted")
    assert row(project, "007")[::2] == ("bird", "confirmed")


def test_known_labels(tmp_path):
    (path := tmp_path / "n.csv").write_text("id,x,kind\n1,1,Cat\n2,2,cat\n3,8,dog\n4,9,NA\n5,9,\n")
    graph = read_tables(path, number="x", label="kind", n_neighbors=1)
    with pytest.raises(ValueError, match="labels 'dog', which are not among the classes"):
        Project.create(tmp_path / "p", graph, ["cat", "elk"])
    with Project.create(tmp_path / "p", graph) as project:
        status = project.status()
        assert (status.confirmed, status.cost) == ({"Cat": 2, "dog": 1}, 0)
        assert {each.id for each in project.ask(5)} == {"4", "5"}
    assert [each.name for each in (tmp_path / "p").iterdir()] == ["project.sqlite"]


@pytest.mark.parametrize(
    ("second", "classes", "expected"),
    [
        ("2.0", None, ["1", "2"]),
        ("1.1", None, ["1.0", "1.1"]),
        ("2.0", ["1.0", "2.0"], ["1.0", "2.0"]),
    ],
)
def test_labels_with_a_decimal_point_are_logged_once(tmp_path, second, classes, expected):
    (path := tmp_path / "n.csv").write_text(f"id,x,kind\n1,1,1.0\n2,2,{second}\n3,8,\n")
    with Project.create(tmp_path, read_tables(path, number="x", label="kind"), classes) as project:
        project.add(path)
        assert [each.label for each in project.answers()] == expected


def test_undo_appends_and_restores(project, say):
    say("007,bird,yes", "7,fish,yes")
    before = project.labels()
    say("n6,tree,yes")
    assert project.undo(3).id == "n6"
    assert project.labels().equals(before)
    for entry in (3, 4, 99, 10**30):
        with pytest.raises(ValueError, match="not an answer, or was undone"):
            project.undo(entry)
    assert project.store.db.run("SELECT kind, undoes FROM answers")[2:] == [
        ("yes", None),
        ("undo", 3),
    ]
    for statement in ("DELETE FROM answers", "UPDATE answers SET kind = 'no'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            project.store.db.run(statement)


def test_an_answer_counts_once_but_may_be_given_again_after_an_undo(project):
    [question] = project.ask(1)
    assert project.answer(question.key, True) == project.answer(question.key, True) == 1
    project.undo(1)
    assert project.answer(question.key, True) == 3
    assert [each.entry for each in project.answers(last=10**30)] == [3]


def test_counts_are_the_same_kept_up_or_read_anew(project, say):
    for rows in (["007,bird,yes", "7,bird,no"], ["007,fish,yes", "7,tree,no"]):
        say(*rows)
        project.status()
    project.undo(1)
    with Project(project.folder) as reopened:
        status = reopened.status()
    assert status == project.status()
    assert (status.confirmed, status.n_conflicts) == ({"bird": 0, "fish": 1, "tree": 0}, 0)


def test_conflicts_are_listed_and_resolved(project, say):
    say("007,bird,yes", "7,fish,yes")
    say("007,bird,no", "007,tree,no", expert="bo")
    assert {k: [a.expert for a in v] for k, v in project.conflicts().items()} == {
        "007": ["ann", "bo", "bo"]
    }
    assert row(project, "007")[2] == "predicted"
    assert "007" not in [each.id for each in project.ask(60)]
    assert [each.entry for each in project.resolve("007", "bird")] == [3]
    assert (project.conflicts(), row(project, "007")) == ({}, ("bird", 1, "confirmed"))


def test_experts_get_their_classes_and_different_nodes(project):
    project.set_expert("Ann", ["fish"])
    first, second = project.ask(20, "ann"), project.ask(60, "bo")
    assert {each.label for each in first} == {"fish"}
    assert (len(first), len(second), len({each.id for each in first + second})) == (20, 40, 60)
    assert project.ask(1, "cy") == []
    assert (project.release("ANN"), len(project.ask(60, "cy"))) == (20, 20)


def test_reservations_expire_and_late_answers_count(project, monkeypatch):
    early = project.ask(60, "ann", days=1)
    tomorrow = time.time() + 86_401
    monkeypatch.setattr("time.time", lambda: tomorrow)
    assert len(project.ask(60, "bo")) == 60
    project.answer(early[0].key, True)
    assert [(each.id, each.expert) for each in project.answers()] == [(early[0].id, "ann")]


def test_dont_know_is_not_asked_again_of_that_expert(project):
    asked = []
    while questions := project.ask(60, "ann"):
        asked += [each[1:3] for each in questions]
        with project.store.db.transaction():
            for each in questions:
                project.answer(each.key, None)
    assert len(asked) == len(set(asked)) == 60 * 3
    assert len(project.ask(60, "bo")) == 60


def test_status(project, say):
    say("007,bird,yes", "7,bird,no", "7,tree,no", "n6,fish,?", "n8,bird,tree")
    status = project.status(refit=True)
    assert status.answers == {"yes": 1, "no": 2, "unknown": 1, "exact": 1, "given": 0}
    assert (status.cost, status.classes_without_yes, status.experts) == (6, ["fish"], {"ann": 5})
    assert status.eliminated == {"bird": 0, "fish": 1, "tree": 0}


def test_drift_is_the_share_of_predictions_that_the_latest_answers_changed(project, say):
    say("007,bird,yes", "n14,fish,yes")
    before = project.labels()
    say("n8,tree,yes", "n11,tree,yes")
    after = project.labels().query("source == 'predicted'")
    changed = (after["label"] != before["label"][after.index]).mean()
    assert changed > 0
    assert project.status(refit=True).drift == (4, 2, pytest.approx(changed))


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["yes", "no", "exact"])), min_size=1))
def test_the_log_and_the_learner_agree_on_what_is_left(answers):
    verdict = judge([Entry(0, 0, code, kind, "", 0, None, None) for code, kind in answers], 4)
    rows = np.array([(np.arange(4) == code) != (kind == "no") for code, kind in answers], float)
    targets = Targets.from_rows(np.zeros(len(rows), int), rows)
    assert (verdict.state == "conflict") == targets.is_conflicted[0]
    if verdict.state != "conflict":
        assert verdict.candidates == set(np.flatnonzero(targets.candidates[0]))


def test_files_that_are_not_this_release_s_projects(project, graph, tmp_path):
    with pytest.raises(FileExistsError, match="is a project already"):
        Project.create(project.folder, graph, ["a", "b"])
    with pytest.raises(FileNotFoundError, match="is not a project"):
        Project(tmp_path)
    (tmp_path / "project.sqlite").write_text("words " * 100)
    with pytest.raises(StorageError, match="not a project file"):
        Project(tmp_path)
    with closing(sqlite3.connect(project.folder / "project.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(StorageError, match=r"format version 99.*Upgrade"):
        Project(project.folder)


def test_status_and_tell_load_no_numerical_library(project, say, tmp_path):
    say("007,bird,yes")
    code = (
        "import sys; from skgraph_al.cli import main\n"
        "main(['tell', *sys.argv[1:]], standalone_mode=False)\n"
        "main(['status', sys.argv[1]], standalone_mode=False)\n"
        "assert not {'numpy', 'pandas', 'sklearn', 'torch'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", code, project.folder, tmp_path / "said.csv"]
    assert "1 confirmed" in subprocess.check_output(command, text=True)
