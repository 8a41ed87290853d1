"""The page on which experts answer. It needs the `web` extra."""

from importlib.util import find_spec

if not (find_spec("starlette") and find_spec("uvicorn")):
    raise ImportError("The page needs Starlette and uvicorn: install skgraph-al's `web` extra.")

from skgraph_al.web._app import make_app
from skgraph_al.web._server import Server

__all__ = ["Server", "make_app"]
