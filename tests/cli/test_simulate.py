import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from skgraph_al.cli import main
from skgraph_al.cli._simulate import STRATEGIES
from skgraph_al.datasets import save_npz

QUICK = ["--seeds", "2", "--rounds", "1", "--budget", "30"]


@pytest.fixture
def simulate(tmp_path, monkeypatch, toy):
    monkeypatch.chdir(tmp_path)
    save_npz("toy.npz", toy)
    (tmp_path / "notes.npz").write_text("not a graph")
    return lambda *arguments: CliRunner().invoke(main, ["simulate", *arguments])


def test_prints_and_writes_the_same_curves(simulate, tmp_path):
    result = simulate("toy.npz", *QUICK, "--csv", "out.csv", "--plot", "out.png")
    assert result.exit_code == 0, result.output
    final = pd.read_csv("out.csv").query("cost == 30 and strategy == 'igp'")["accuracy"]
    assert len(final) == 2
    assert result.stdout.splitlines()[-1].split()[:2] == ["30", f"{100 * final.mean():.1f}"]
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_every_strategy_runs(simulate):
    result = simulate("toy.npz", *QUICK, "--oracle", "exact", *(f"-s{name}" for name in STRATEGIES))
    assert result.stdout.splitlines()[-3].split() == ["cost", *STRATEGIES]


def test_the_default_graph_is_offline(simulate):
    assert "'digits': 1797 nodes" in simulate(*QUICK).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.npz"], "no file"),
        (["notes.npz"], "notes.npz"),
        (["toy.npz", "--budget", "0.1"], "too small"),
        (["toy.npz", "--budget", "nan"], "budget"),
        (["toy.npz", "--csv", "nowhere/out.csv"], "nowhere"),
        (["toy.npz", "--plot", "out.docx"], ".png"),
    ],
)
def test_errors_are_messages(simulate, arguments, cause):
    result = simulate(*arguments)
    assert isinstance(result.exception, SystemExit)
    assert cause in result.stderr


def test_help_loads_no_numerical_library():
    script = (
        "import sys; from skgraph_al.cli import main;"
        "main(['simulate', '--help'], standalone_mode=False);"
        "print({'torch', 'numpy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "--strategy" in output
    assert output.endswith("set()\n")
