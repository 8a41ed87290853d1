import re
import runpy
from pathlib import Path


def test_csv_to_labels(tmp_path, capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples" / "csv_to_labels.py")["main"](tmp_path)
    assert float(re.search(r"True accuracy: (.*)%", capsys.readouterr().out)[1]) > 90
    assert len((tmp_path / "labels.csv").read_text().splitlines()) == 2001
