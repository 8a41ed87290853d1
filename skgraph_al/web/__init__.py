"""The page on which experts answer. It needs the `web` extra."""

from skgraph_al._extras import require_extra

require_extra("web", "The page", "starlette", "uvicorn")

from skgraph_al.web._app import make_app  # noqa: E402
from skgraph_al.web._server import Server  # noqa: E402

__all__ = ["Server", "make_app"]
