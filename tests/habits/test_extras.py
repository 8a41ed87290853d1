"""A missing extra gives the line that installs it."""

import importlib
import sys

import pytest

from skgraph_al.datasets import read_tables


def test_the_page_names_its_packages(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "skgraph_al.web", raising=False)
    with pytest.raises(ImportError, match=r'-m pip install "starlette[^"]*" "uvicorn[^"]*"$'):
        importlib.import_module("skgraph_al.web")


def test_parquet_names_its_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match=r'-m pip install "pyarrow[^"]*"$'):
        read_tables("nodes.parquet")
