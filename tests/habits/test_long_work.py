"""Long work shows progress to a person, stops cleanly on Ctrl-C, and is refused if too large."""

import sys

import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

from skgraph_al import ActiveLearningClassifier, DiffusionClassifier, _memory, _progress
from skgraph_al.cli import main
from skgraph_al.datasets import read_tables, save_npz
from skgraph_al.project import Project
from skgraph_al.strategies import Random

INIT = "init work --nodes nodes.csv --edges edges.csv --text title --label kind"


def interrupt(*args, **options):
    raise KeyboardInterrupt


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"{i},{'red fox' if i % 2 else 'grey kite'},{'ab'[i : i + 1]}\n" for i in range(20))
    (tmp_path / "nodes.csv").write_text("id,title,kind\n" + "".join(rows))
    (tmp_path / "edges.csv").write_text("".join(f"{i},{i + 2}\n" for i in range(18)))
    return lambda line, **options: CliRunner().invoke(main, line.split(), **options)


@pytest.fixture
def simulation(toy):
    model = DiffusionClassifier(toy.adjacency, toy.features)
    return ActiveLearningClassifier(model, budget=24, n_rounds=2, random_state=0)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_is_for_people(run, simulation, toy, capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(_progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    read_tables("nodes.csv", "edges.csv")
    simulation.fit(toy.nodes, toy.labels)
    shown = capsys.readouterr().err
    assert all(word in shown for word in ("nodes.csv", "round")) if is_terminal else not shown


def test_an_interrupted_simulation_keeps_the_last_fit(simulation, toy):
    before = simulation.fit(toy.nodes, toy.labels).predict_proba(toy.nodes)
    with pytest.raises(KeyboardInterrupt):
        simulation.set_params(strategy=interrupt).fit(toy.nodes[:60], toy.labels[:60])
    assert_array_equal(simulation.predict_proba(toy.nodes), before)
    assert simulation.set_params(strategy=Random()).fit(toy.nodes, toy.labels).budget_ == 24


def test_an_interrupted_init_leaves_nothing(run, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("skgraph_al.project._graph_store._log_labels", interrupt)
        assert run(INIT).stderr.strip() == "Aborted!"
    assert not list((tmp_path / "work").iterdir())
    assert run(INIT).exit_code == 0


@pytest.mark.parametrize("verb", ["ask work -n 2", "export work"])
def test_an_interrupted_write_keeps_the_old_file(run, tmp_path, monkeypatch, verb):
    run(INIT), run(verb), run("release work")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    monkeypatch.setattr("os.fsync", interrupt)
    assert run(verb).stderr.strip() == "Aborted!"
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before
    with Project("work") as project:
        assert project.status().n_reserved == 0


@pytest.mark.parametrize("verb", [INIT.replace("work", "more"), "export work", "simulate toy.npz"])
def test_work_that_cannot_fit_is_refused_in_one_line(run, toy, monkeypatch, verb):
    run(INIT), save_npz("toy.npz", toy)
    monkeypatch.setattr(_memory, "_SMALL_NEED", 0)
    monkeypatch.setattr(_memory, "memory_left", lambda: 0)
    result = run(verb)
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1
    assert line.startswith("Error: ")
    assert "GB of memory" in line
