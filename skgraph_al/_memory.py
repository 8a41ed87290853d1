"""Refuse work that cannot fit, and cut the rest into blocks of a bounded size."""

from contextlib import suppress
from pathlib import Path

import psutil

# Numbers per block: 8 MB of float32, so a block's temporary arrays stay in the processor's cache.
_BLOCK_SIZE = 2**21
# Smaller needs are not worth a look at the machine.
_SMALL_NEED = 2**27
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(n_bytes: float, work: str, advice: str = "") -> None:
    """Raise a `MemoryError` that names the size, unless `n_bytes` more fit in this process."""
    if n_bytes > _SMALL_NEED and n_bytes > (room := memory_left()):
        raise MemoryError(
            f"{work} would need about {n_bytes / 1e9:,.1f} GB of memory, and at most "
            f"{room / 1e9:,.1f} GB is left on this machine. {advice}".strip()
        )


def memory_left() -> int:
    """Return the machine's or container's memory, less what this process holds.

    Other programs are not counted, so the same work is refused or accepted every time.
    """
    limit = psutil.virtual_memory().total
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or "max"
            limit = min(limit, int(Path(path).read_text()))
    held = psutil.Process().memory_info()
    # Pages of a memory-mapped file are given up on demand.
    return max(limit - held.rss + getattr(held, "shared", 0), 0)


def keep_freed_memory() -> None:
    """Free one untouched block of nearly 32 MB, after which glibc reuses blocks up to that size.

    Otherwise it hands a training step's arrays back to the system, and faults them in again.
    """
    import numpy as np  # the quick commands use this module, and do without NumPy

    np.empty(2**25 - 2**16, dtype=np.uint8)


def row_blocks(n_rows: int, width: int) -> list[slice]:
    """Return consecutive slices that cover `n_rows`, for work on `width` numbers per row.

    Examples
    --------
    >>> row_blocks(3, width=2**20)
    [slice(0, 2, None), slice(2, 3, None)]
    """
    step = max(_BLOCK_SIZE // max(width, 1), 1)
    return [slice(start, min(start + step, n_rows)) for start in range(0, max(n_rows, 1), step)]
