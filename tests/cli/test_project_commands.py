import csv
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from skgraph_al.cli import main
from skgraph_al.project import Project

WORDS = {"bird": "wing beak", "fish": "fin gill", "tree": "leaf bark"}
TRUTH = {f"{number:03}": list(WORDS)[number % 3] for number in range(30)}
INIT = (
    'init work --nodes nodes.csv --edges edges.csv --id id --text title --classes "bird, fish,tree"'
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{node},{WORDS[label]} \x1b]0;x\x07" for node, label in TRUTH.items()]
    Path("nodes.csv").write_text("\n".join(["id,title", *rows]))
    Path("edges.csv").write_text("\n".join(f"{n:03},{n + 3:03}" for n in range(30)))

    def run(command, keys=None, status=0):
        result = CliRunner().invoke(main, shlex.split(command), input=keys, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


def read(name):
    with Path(name).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def fill_in(name):
    rows = [{**row, "answer": TRUTH[row["id"]] == row["class"]} for row in read(name)]
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_from_init_to_export(run):
    assert "Edges to unknown nodes, left out: 3" in run(INIT)
    for _ in range(3):
        run("ask work -n 4 -o questions.csv")
        fill_in("questions.csv")
        assert run("tell work questions.csv").startswith("4 new answers")
    assert run("tell work questions.csv").startswith("0 new answers, 4 loaded before")
    run("audit work -n 10")
    assert "0 of 10 questions answered" in run("audit work")
    run("ask work -n 10")
    fill_in("questions.csv")
    run("tell work questions.csv")
    run("export work -o labels.csv")
    assert {row["id"]: row["label"] for row in read("labels.csv")} == TRUTH
    status = run("status work")
    for expected in (
        "Cost            22",
        "accuracy 100.0%, 95% interval 69.2% to 100.0%",
        "12 to 22",
    ):
        assert expected in status


def test_label_in_the_terminal(run):
    run(f"{INIT} --describe Fish 'Lives in water'")
    run("expert work Ann --classes fish")
    output = run("label work -e ann", keys="u\nyes\nwhat\n\n0\ns\nundo\nc\nelk\nc\nTree\n")
    assert "'what' is not an answer" in output
    assert "Is it fish? (Lives in water)" in output
    assert "\x1b" not in output
    with Project("work") as project:
        answers = [each[2:5] for each in project.answers()]
        assert answers == [("fish", "yes", "Ann"), ("fish", "no", "Ann"), ("tree", "exact", "Ann")]
        assert project.status().n_reserved == 0


def test_reviewing_and_changing_a_project(run):
    run(INIT)
    Path("s.csv").write_text("id,class,answer\n000,bird,y\n000,fish,y\n001,bird,n\n001,tree,n\n")
    assert "conflicting answers: 1" in run("tell work s.csv -e bo")
    assert "bo  000  fish: yes" in run("conflicts work")
    assert "Answers undone: 1" in run("resolve work 000 bird")
    assert "open again: 1" in run("add-class work moss")
    run("edit-class work tree --name oak")
    run("undo work 3 99", status=1)
    assert len(run("log work --id 001").splitlines()) == 2
    assert "001  oak: no" in run("undo work 4")
    Path("more.csv").write_text("id,title\n030,wing\n")
    assert "Added 1 nodes.\nThe graph has 31 nodes, 28 edges" in run(
        "add work --nodes more.csv --edges edges.csv"
    )
    run("ask work -n 5")
    run("add-class work N")
    output = run("ask work -n 2")
    assert '"is" and the name of a class' in output
    assert "still reserved: 5" in output
    assert "Released 7" in run("release work")


def test_init_from_a_graph_file_with_labels(run):
    nodes = " ".join(f'node [ id {n} value "{v}" ]' for n, v in enumerate("ab?"))
    Path("g.gml").write_text(f"graph [ {nodes} edge [ source 0 target 2 ] ]")
    assert "is a graph file" in run("init work --nodes g.gml --classes a,b", status=1)
    assert "2 classes and 2 known labels" in run("init work --graph g.gml --label value")
    run("export work")
    assert [row["label"] for row in read("labels.csv")] == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("status nowhere", "is not a project"),
        ("init work --classes a,b", "Give --nodes"),
        ("init work --nodes nodes.csv --text title", "Name the classes"),
        ("init work --nodes nodes.csv --text title --classes a", "at least two classes"),
        ("init work --nodes nodes.csv --text title --classes a,A,b", "already a class 'a'"),
        ("init work --nodes nodes.csv --text name --classes a,b", "no column 'name'"),
        ("init edges.csv --nodes nodes.csv --classes a,b", "is a file"),
        (f"{INIT} --describe elk Big", "--describe names ['elk']"),
    ],
)
def test_errors_are_messages(run, command, message):
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code != 0
    assert message in result.output
    assert not list(Path().glob("work/*"))


def test_help_lists_every_command(run):
    listed = {line.split()[0] for line in run("--help").splitlines() if line.startswith("  ")}
    assert listed >= main.commands.keys()
