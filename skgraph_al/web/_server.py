"""Serve the page on a socket."""

import re
import secrets
import socket
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Self

import uvicorn

from skgraph_al.project import Desk, Project
from skgraph_al.web._app import make_app
from skgraph_al.web._guard import address_of, is_loopback


class Server:
    """The page for one project. It listens once it is made, and answers while `run` runs.

    Parameters
    ----------
    project : Project
    host : str, default="127.0.0.1"
    port : int, default=8000
        0 picks a free one.
    token : str, optional
        Made at random if `host` or any of `allowed_hosts` is not loopback.
    allowed_hosts : list of str
        Names that browsers may use besides `host`, this machine's name and bare addresses.

    Attributes
    ----------
    url : str
        The link for experts. The token follows "#", which browsers do not send or log.
    """

    def __init__(
        self,
        project: Project,
        host: str = "127.0.0.1",
        port: int = 8000,
        *,
        token: str | None = None,
        allowed_hosts: Iterable[str] = (),
    ) -> None:
        names = [host, *allowed_hosts]
        if token is not None and not re.fullmatch(r"[\w.~-]{16,}", token, re.ASCII):
            raise ValueError(
                "A token needs 16 or more letters, digits, dots, dashes or underscores."
            )
        if token is None and not all(map(is_loopback, names)):
            token = secrets.token_urlsafe(24)
        with ExitStack() as stack:
            self._socket = stack.enter_context(_listen(host, port))
            desk = stack.enter_context(Desk(project))
            self._resources = stack.pop_all()
        app = make_app(desk, token=token, allowed_hosts=[*names, socket.gethostname()])
        config = uvicorn.Config(
            app, log_level="warning", ws="none", lifespan="off", timeout_keep_alive=120
        )
        self._server = uvicorn.Server(config)

        address = address_of(host)
        if not host or (address is not None and address.is_unspecified):
            host = socket.gethostname()
        host = f"[{host}]" if ":" in host else host
        self.url = f"http://{host}:{self._socket.getsockname()[1]}/" + (
            f"#token={token}" if token else ""
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def run(self) -> None:
        """Answer requests until Ctrl-C or `stop`."""
        with suppress(KeyboardInterrupt):
            self._server.run(sockets=[self._socket])

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        self._server.should_exit = True


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OSError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    # Connections inherit this. Without it each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
