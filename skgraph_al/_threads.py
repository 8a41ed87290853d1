"""Run small linear algebra on one thread."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_LARGE_GRAPH = 50_000


def threads_for(n_nodes: int) -> AbstractContextManager[Any]:
    """Return a context that limits BLAS to one thread, unless the graph is large.

    Threads gain nothing on many small products, and on a busy machine each product then waits for
    a thread that is not running, which makes a fit several times slower.
    """
    if n_nodes >= _LARGE_GRAPH:
        return nullcontext()
    return _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()  # finding the libraries takes milliseconds
