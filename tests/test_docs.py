"""Run the Python blocks of the README and the docs, and the examples.

A page's blocks run in order and share their names. A block whose first line is one of `NOT_RUN`
is only compiled.
"""

import re
import runpy
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# tests/project/test_example.py runs csv_to_labels.py and checks its result.
EXAMPLES = sorted(set(ROOT.glob("examples/*.py")) - {ROOT / "examples" / "csv_to_labels.py"})
NOT_RUN = ("# Needs your own files.", "# Needs a download.")
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("Agg")
    yield
    pyplot.close("all")


# PyTorch Geometric calls torch.jit.script when it is imported.
@pytest.mark.filterwarnings("ignore:`torch.jit.script` is:DeprecationWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_page(page):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        source = dedent(block[2])
        # The blank lines make a traceback point at the page's own line.
        code = compile("\n" * text.count("\n", 0, block.start(2)) + source, page, "exec")
        if not source.startswith(NOT_RUN):
            exec(code, names)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example(example, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out
