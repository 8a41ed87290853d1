"""joblib's Dask backend, with the graph taken out of the tasks.

joblib shares only a task's own arguments between tasks, and the graph sits inside a new clone of
the estimator each time. Here such a task is pickled with a key in place of each large
parameter, and the parameter goes to the workers as a plugin. A plugin, unlike scattered data, also
reaches workers that join later and is never evicted. On a worker, all tasks then get the same
objects, so they share the preparation too. Other tasks, and ordinary pickles, are not changed.
"""

import asyncio
import io
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle  # type: ignore[import-untyped]
from distributed import WorkerPlugin
from joblib._dask import DaskDistributedBackend
from sklearn.base import BaseEstimator

from skgraph_al.classifiers._base import _SHARED_PARAMETERS, GraphClassifier

_Task = tuple[Callable[..., Any], Any, dict[str, Any]]

# Dask refuses a plugin of 2 GB.
_PIECE_BYTES = 2**28

# On a worker, by key: the pickled pieces that have arrived, and the parameters that they make up.
_pieces: dict[str, dict[int, bytes]] = {}
_received: dict[str, Any] = {}
_unpickling = threading.Lock()


class GraphSharingBackend(DaskDistributedBackend):
    """Keeps each graph on the workers for the length of one `joblib.Parallel`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._shipments: dict[int, _Shipment] = {}
        self._plugin_names: list[str] = []

    def terminate(self) -> None:
        """Free the graphs on the workers."""
        names, self._plugin_names, self._shipments = self._plugin_names, [], {}
        for name in names:
            # A cluster that is gone must not hide the error that ended the work.
            with suppress(OSError, RuntimeError, ValueError):
                self.client.unregister_worker_plugin(name)
        super().terminate()

    async def _to_func_args(self, batch: Any) -> Any:
        try:
            tasks = [await self._without_graph(*task) for task in batch.items]
        except Exception as error:
            # Raised here, in the client's event loop, it would leave joblib waiting for ever.
            tasks = [(_raise, (error,), {})]
        return await super()._to_func_args(SimpleNamespace(items=tasks))

    async def _without_graph(self, function: Any, args: Any, kwargs: dict[str, Any]) -> _Task:
        values = *args, *kwargs.values()
        keys = {id(each): await self._key(each) for each in _large_parameters(values)}
        if not keys:
            return function, args, kwargs
        # The whole task is packed, since a search's scorer holds the estimator too. Arrays, such
        # as X and y, stay arguments, which joblib shares.
        arrays = [each for each in values if hasattr(each, "shape") and id(each) not in keys]
        places = {id(array): place for place, array in enumerate(arrays)}
        return _PackedTask((function, args, kwargs), {**keys, **places}), arrays, {}

    async def _key(self, parameter: Any) -> str:
        """Return the key of `parameter`, once every worker has it."""
        if id(parameter) not in self._shipments:
            sending = asyncio.create_task(self._send(parameter))
            self._shipments[id(parameter)] = _Shipment(parameter, sending)
        return await self._shipments[id(parameter)].key

    async def _send(self, parameter: Any) -> str:
        key, pickled = f"skgraph-al-{uuid4().hex}", cloudpickle.dumps(parameter)
        for start in range(0, len(pickled), _PIECE_BYTES):
            piece = _Piece(key, start, pickled[start : start + _PIECE_BYTES])
            self._plugin_names.append(piece.name)
            await self.client.register_plugin(piece)
        return key


class _Shipment(NamedTuple):
    parameter: Any  # held so that its id is not used again
    key: "asyncio.Task[str]"


class _Piece(WorkerPlugin):
    def __init__(self, key: str, start: int, content: bytes) -> None:
        self.name, self.key, self.start, self.content = f"{key}-{start}", key, start, content

    def setup(self, worker: Any) -> None:
        _pieces.setdefault(self.key, {})[self.start] = self.content
        del self.content

    def teardown(self, worker: Any) -> None:
        _pieces.pop(self.key, None)
        _received.pop(self.key, None)


class _PackedTask:
    """A task, pickled with `stand_ins[id(value)]` for a value: a key, or an argument's place."""

    def __init__(self, task: _Task, stand_ins: dict[int, str | int]) -> None:
        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, value: Any) -> str | int | None:
                return stand_ins.get(id(value))

        with io.BytesIO() as file:
            Pickler(file).dump(task)
            self._pickled = file.getvalue()

    def __call__(self, *arrays: Any) -> Any:
        class Unpickler(pickle.Unpickler):
            def persistent_load(self, stand_in: str | int) -> Any:
                return arrays[stand_in] if isinstance(stand_in, int) else _parameter(stand_in)

        function, args, kwargs = Unpickler(io.BytesIO(self._pickled)).load()
        return function(*args, **kwargs)


def _parameter(key: str) -> Any:
    with _unpickling:
        if key not in _received:
            pieces = sorted(_pieces.pop(key).items())
            _received[key] = pickle.loads(b"".join(content for _, content in pieces))
        return _received[key]


def _large_parameters(values: tuple[Any, ...]) -> list[Any]:
    """Return the graphs, features and ids of the graph classifiers at any depth of `values`."""
    estimators = [each for each in values if isinstance(each, BaseEstimator)]
    nested = (value for each in estimators for value in (each, *each.get_params().values()))
    models = [each for each in nested if isinstance(each, GraphClassifier)]
    parameters = (getattr(model, name, None) for model in models for name in _SHARED_PARAMETERS)
    return [each for each in parameters if not isinstance(each, str | None)]


def _raise(error: Exception) -> None:
    raise error
