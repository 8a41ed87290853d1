"""Run the snippets of the README and the manual, and the examples.

A page's blocks run in order, in a folder with the files that they name. Its Python blocks share
their names. Of its shell blocks, the `skgraph-al` lines run, and the scripts named must exist.
"""

import csv
import io
import re
import runpy
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner
from distributed import LocalCluster
from matplotlib import pyplot

from skgraph_al.cli import main
from skgraph_al.datasets import make_graph, save_npz
from skgraph_al.web import Server

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# tests/project/test_example.py runs csv_to_labels.py and checks its result.
EXAMPLES = sorted(set(ROOT.glob("examples/*.py")) - {ROOT / "examples" / "csv_to_labels.py"})
BLOCK = re.compile(r"^( *)```(python|sh)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
# The last of a repeated option counts.
EXTRA_OPTIONS = {
    "simulate": ["--seeds", "1", "--rounds", "2", "--budget", "60"],
    "serve": ["--port", "0"],
}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("Agg")
    yield
    pyplot.close("all")


@pytest.fixture
def reader(monkeypatch):
    """Stand in for a reader: their files, their downloads and what they type."""
    graph = make_graph(150, 3, random_state=0)
    papers = [(f"p{node}", "abc"[label]) for node, label in enumerate(graph.labels)]
    edges = [(f"p{a}", f"p{b}") for a, b in zip(*graph.adjacency.nonzero(), strict=True)]
    words = {"a": "stars and comets", "b": "birds and forests", "c": "prices and wages"}
    nodes = [(paper, words[field], field * (i % 4 == 0)) for i, (paper, field) in enumerate(papers)]
    write("nodes.csv", [("id", "title", "field"), *nodes])
    write("edges.csv", [("source", "target"), *edges])
    write("cora.content", [(paper, *[0, 1] * 716, 1, field) for paper, field in papers], "\t")
    write("cora.cites", edges, "\t")
    save_npz("graph.npz", graph)

    monkeypatch.setattr("skgraph_al.datasets.fetch_graph", lambda name: graph)
    monkeypatch.setattr(sys, "stdin", io.StringIO("yes\n" * 100))
    monkeypatch.setattr(Server, "run", lambda server: None)  # Ctrl-C, once it listens


@pytest.fixture
def cluster(page):
    """Run a Dask cluster inside this process, for a page that connects to one."""
    with ExitStack() as stack:
        if "scheduler.json" in page.read_text(encoding="utf-8"):
            options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1"}
            options["threads_per_worker"] = 1
            # Even with no dashboard the scheduler serves HTTP, by default on a fixed port.
            scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
            scheduler["scheduler_file"] = "scheduler.json"
            stack.enter_context(LocalCluster(n_workers=1, scheduler_kwargs=scheduler, **options))
        yield


def write(name, rows, delimiter=","):
    with open(name, "w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def run_shell(source):
    for line in source.splitlines():
        match shlex.split(line, comments=True):
            case ["skgraph-al", verb, *options]:
                run_command(verb, *options, *EXTRA_OPTIONS.get(verb, []))
                if verb == "serve":  # the answers that the reader would have given on the page
                    run_command("label", options[0])


def run_command(*arguments):
    result = CliRunner().invoke(main, arguments, "y\nq\n", catch_exceptions=False)
    assert result.exit_code == 0, f"{arguments}\n{result.output}"


# PyTorch Geometric calls torch.jit.script when it is imported.
@pytest.mark.filterwarnings("ignore:`torch.jit.script` is:DeprecationWarning")
@pytest.mark.usefixtures("reader", "cluster")
@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_page(page):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        source = dedent(block[3])
        if block[2] == "sh":
            run_shell(source)
        else:
            # The blank lines make a traceback point at the page's own line.
            exec(compile("\n" * text.count("\n", 0, block.start(3)) + source, page, "exec"), names)
    paths = re.findall(r"\b(?:examples|tests|skgraph_al)/[\w/]+\.(?:py|sql)\b", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example(example, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out
    assert example.name in (ROOT / "docs" / "quick_start.md").read_text(encoding="utf-8")
