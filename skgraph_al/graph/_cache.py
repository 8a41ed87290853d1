"""Do work that depends only on the graph or the features once, and never serve a stale result.

Results are found by the content of their inputs, so a change in place is noticed. A result lives
as long as the user's input, or a fitted model, does.
"""

import pickle
import weakref
from collections.abc import Callable, Hashable
from multiprocessing import current_process
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from xxhash import xxh3_128

from skgraph_al._memory import row_blocks

Result = TypeVar("Result")

# Enough for a grid search over preprocessors to find each one again on the next fold.
_RESULTS_KEPT_PER_INPUT = 4

_by_content: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()
_kept_by_input: dict[int, dict[Hashable, Any]] = {}
# A joblib process gets a new copy of the input with each task, and exits when it is idle.
_kept_in_worker: dict[Hashable, Any] = {}


def shared(owner: Any, inputs: tuple[Any, ...], build: Callable[[], Result]) -> Result:
    """Return `build()`, or its earlier result for equal `inputs`, and keep it while `owner` lives.

    The result must not refer to `owner`, or neither would ever be freed.
    """
    key = fingerprint(inputs)
    result = _by_content.get(key)
    if result is None:
        result = _by_content[key] = build()
    if current_process().name.startswith("LokyProcess"):
        _remember(_kept_in_worker, key, result)
    if type(owner).__weakrefoffset__:
        if id(owner) not in _kept_by_input:
            weakref.finalize(owner, _kept_by_input.pop, id(owner), None)
        _remember(_kept_by_input.setdefault(id(owner), {}), key, result)
    return result


def has_results(owner: Any) -> bool:
    """Tell whether `shared` keeps anything for `owner`."""
    return id(owner) in _kept_by_input


def _remember(kept: dict[Hashable, Any], key: Hashable, result: Any) -> None:
    kept.pop(key, None)
    kept[key] = result
    for oldest in list(kept)[:-_RESULTS_KEPT_PER_INPUT]:
        kept.pop(oldest, None)


def fingerprint(value: Any) -> Hashable:
    """Return a small key that differs whenever the content of `value` does."""
    if sp.issparse(value):
        if value.format == "coo":
            return fingerprint((value.shape, value.data, value.coords))
        rows = value if value.format == "csc" else value.tocsr()
        return fingerprint((rows.format, rows.shape, rows.data, rows.indices, rows.indptr))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufSU":
        return value.shape, value.dtype.str, _digest_array(value)
    if callable(value):
        return value
    if hasattr(value, "get_params"):
        return fingerprint((type(value), value.get_params(deep=False)))
    if isinstance(value, dict):
        return fingerprint(tuple(value.items()))
    # A list of pipeline steps may hold lambdas, which do not pickle; a list of texts is long.
    if isinstance(value, tuple) or (isinstance(value, list) and tuple in map(type, value[:1])):
        return tuple(fingerprint(item) for item in value)
    # Protocol 5 hands over the arrays inside a DataFrame without copying them.
    digest = xxh3_128()
    buffers: list[pickle.PickleBuffer] = []
    digest.update(pickle.dumps(value, 5, buffer_callback=buffers.append))
    for buffer in buffers:
        digest.update(buffer.raw())
    return digest.digest()


def _digest_array(array: np.ndarray) -> tuple[bool, bytes]:
    by_column = not array.flags.c_contiguous and array.flags.f_contiguous
    rows, digest = np.atleast_1d(array.T if by_column else array), xxh3_128()
    for block in row_blocks(len(rows), rows[:1].size):
        digest.update(np.ascontiguousarray(rows[block]).data)
    return by_column, digest.digest()


class Memo:
    """Base for immutable objects that remember what was derived from them, outside pickles."""

    def derived(self, key: Hashable, build: Callable[[], Result]) -> Result:
        """Return `build()`, computed on the first call with this `key`."""
        memo = self.__dict__.setdefault("_memo", {})
        if key not in memo:
            memo[key] = build()
        return memo[key]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_memo"}
