"""joblib's Dask backend, with the graph taken out of the tasks.

joblib shares only a task's own arguments between tasks, and the graph sits inside a new clone of
the estimator each time. Here such an estimator is pickled with a key in place of each large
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

import cloudpickle
from distributed import WorkerPlugin
from joblib._dask import DaskDistributedBackend
from sklearn.base import BaseEstimator

from skgraph_al.classifiers._base import _SHARED_PARAMETERS, GraphClassifier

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
        tasks = []
        for function, args, kwargs in batch.items:
            try:
                packed = [await self._pack(arg) for arg in args]
            except Exception as error:
                # Raised here, in the client's event loop, it would leave joblib waiting for ever.
                tasks.append((_raise, (error,), {}))
                continue
            if any(isinstance(arg, _Packed) for arg in packed):
                function, args = _unpack_and_call, (function, *packed)
            tasks.append((function, args, kwargs))
        return await super()._to_func_args(SimpleNamespace(items=tasks))

    async def _pack(self, value: Any) -> Any:
        keys = {id(each): await self._key(each) for each in _large_parameters(value)}
        return _Packed(value, keys) if keys else value

    async def _key(self, parameter: Any) -> str:
        """Return the key of `parameter`, once every worker has it."""
        # In a nested search this runs on a worker, and the others have what it has.
        for key, received in list(_received.items()):
            if received is parameter:
                return key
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


class _Packed:
    """An estimator, pickled with `keys[id(parameter)]` in place of each large parameter."""

    def __init__(self, estimator: Any, keys: dict[int, str]) -> None:
        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, value: Any) -> str | None:
                return keys.get(id(value))

        with io.BytesIO() as file:
            Pickler(file).dump(estimator)
            self._pickled = file.getvalue()

    def unpack(self) -> Any:
        return _Unpickler(io.BytesIO(self._pickled)).load()


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, key: str) -> Any:
        with _unpickling:
            if key not in _received:
                pieces = sorted(_pieces.pop(key).items())
                _received[key] = pickle.loads(b"".join(content for _, content in pieces))
            return _received[key]


def _large_parameters(value: Any) -> list[Any]:
    """Return the graphs, features and ids of the graph classifiers at any depth of `value`."""
    if not isinstance(value, BaseEstimator):
        return []
    nested = value, *value.get_params().values()
    models = [each for each in nested if isinstance(each, GraphClassifier)]
    parameters = (getattr(model, name, None) for model in models for name in _SHARED_PARAMETERS)
    return [each for each in parameters if not isinstance(each, str | None)]


def _unpack_and_call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*(arg.unpack() if isinstance(arg, _Packed) else arg for arg in args), **kwargs)


def _raise(error: Exception) -> None:
    raise error
