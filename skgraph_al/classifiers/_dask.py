"""Make joblib's "dask" backend send a classifier's graph once per worker, not once per task."""

from importlib.util import find_spec
from typing import Any

from joblib import register_parallel_backend


def register_dask_backend() -> None:
    """Put `GraphSharingBackend` behind the name "dask", without importing Dask."""
    if find_spec("distributed") is not None:
        register_parallel_backend("dask", _make_backend)


def _make_backend(**options: Any) -> Any:
    from skgraph_al.classifiers._dask_backend import GraphSharingBackend

    return GraphSharingBackend(**options)
