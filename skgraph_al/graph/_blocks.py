"""Work through dense features a block of rows at a time, so that they need not fit in memory."""

import mmap
import tempfile
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al._memory import require_memory, row_blocks

# A scaled copy smaller than this stays in memory, even if the features are mapped from a file.
_WORTH_A_FILE = 2**27


def as_float(block: Any) -> Any:
    """Return float32 if that holds the values exactly, or else float64.

    float32 would blur a column such as a timestamp before it is centred.
    """
    return block.astype(np.promote_types(block.dtype, np.float32), copy=False)


def float_blocks(features: Any) -> Iterator[Any]:
    """Yield consecutive rows of an array as floats. A sparse matrix is one block."""
    if sp.issparse(features):
        yield features
    else:
        yield from (as_float(features[rows]) for rows in row_blocks(*features.shape))


def check_room(features: Any) -> None:
    """Refuse an array that is too large to scale, before anything reads through it."""
    if isinstance(features, np.ndarray) and not _is_mapped(features):
        # Mostly zero features are stored sparse, and a few rows show whether these may be.
        some = features[:: max(len(features) // 64, 1)] if features.ndim else features
        share = min(2 * np.count_nonzero(some) / max(some.size, 1), 1)
        _require_copy(features.shape, share)


def stack_blocks(blocks: Iterator[Any], like: Any) -> Any:
    """Join float32 `blocks` that have the shape of `like` together.

    If `like` is large and mapped from a file, so is the result, from a temporary file.
    """
    first = next(blocks)
    if first.shape == like.shape:
        return first
    blocks = chain([first], blocks)
    if sp.issparse(first):
        return sp.vstack(list(blocks), format="csr")
    if _is_mapped(like) and 4 * like.size > _WORTH_A_FILE:
        with tempfile.TemporaryFile() as file:
            # Writing through a map would crash the process on a full disk; this raises OSError.
            file.writelines(np.ascontiguousarray(block).data for block in blocks)
            file.flush()
            # Not a numpy.memmap, which joblib would send to its workers by a name that it lacks.
            return np.ndarray(like.shape, np.float32, mmap.mmap(file.fileno(), 0))
    _require_copy(like.shape)
    result = np.empty(like.shape, dtype=np.float32)
    for rows, block in zip(row_blocks(*like.shape), blocks, strict=True):
        result[rows] = block
    return result


def _require_copy(shape: tuple[int, ...], share: float = 1.0) -> None:
    require_memory(
        4 * share * np.prod(shape, dtype=float),
        f"Scaling features of shape {shape}",
        'Features from numpy.load(path, mmap_mode="r") are scaled on disk instead.',
    )


def _is_mapped(array: Any) -> bool:
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array, mmap.mmap)
