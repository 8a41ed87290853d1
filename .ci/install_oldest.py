"""Install the checkout and its test extra, with every `>=` of pyproject.toml read as `==`."""

import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]

project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
requirements = project["dependencies"] + [
    requirement for extra in ("parquet", "plot", "web", "test") for requirement in extras[extra]
]
floors = [requirement.replace(">=", "==") for requirement in requirements if ">=" in requirement]
# Newer ones warn about the calls of the oldest matplotlib, and warnings fail the tests.
floors.append("pyparsing<3.3")
subprocess.run([sys.executable, "-m", "pip", "install", "-e", f"{ROOT}[test]", *floors], check=True)
