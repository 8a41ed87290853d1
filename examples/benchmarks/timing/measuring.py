"""Run work in a forked process, which gives it its own peak memory, caches and crashes.

A fork takes milliseconds and inherits the imports, the graph and any fitted model. OpenMP's threads
do not survive one, so only the processes that are measured, which fork no further, may start them.
"""

import ctypes
import gc
import multiprocessing
import re
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from math import nan
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil
import torch
from threadpoolctl import threadpool_limits

N_THREADS = torch.get_num_threads()
MEMORY_LIMIT = 0.85 * psutil.virtual_memory().total
_MOST_REPEATS, _PATIENCE_SECONDS = 3, 1.0
# After a fork, OpenBLAS starts its threads again, and they keep the cores busy for this long.
_SPIN_SECONDS = 0.12


@dataclass
class Measurement:
    """`added` is the most bytes that the work took, and `peak` those of its whole process."""

    seconds: float = nan
    added: float = nan
    peak: float = nan
    failure: str = ""
    details: dict[str, Any] = field(default_factory=dict)


# {row: measurement}. "ours" is the case itself, and any other row a peer or a step.
Case = dict[str, Measurement]


def measure(work: Callable[[Any], Any], subject: Any, toy: Any, cap: float) -> Measurement:
    """Return the median run of `work(subject)`, which is repeated only if it is short.

    `work(toy)` comes first, untimed. If `work` returns a dict, that becomes the details, and its
    "seconds" replace the clock's.
    """
    runs, start = [], time.perf_counter()
    while len(runs) < _MOST_REPEATS and time.perf_counter() - start < _PATIENCE_SECONDS:
        runs.append(measure_once(work, subject, toy, cap))
        if runs[-1].failure:
            return runs[-1]
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def measure_once(work: Callable[[Any], Any], subject: Any, toy: Any, cap: float) -> Measurement:
    def timed() -> Measurement:
        use_threads(N_THREADS)
        if toy is not None:
            with warnings.catch_warnings(action="ignore"):  # it is too short to converge
                work(toy)
        time.sleep(_SPIN_SECONDS)
        # Memory that was freed but kept would be used again unseen.
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, start = memory_status(), time.perf_counter()
        result = work(subject)
        seconds, after = time.perf_counter() - start, memory_status()
        details = result if isinstance(result, dict) else {}
        # A fork maps the libraries' pages only as it touches them.
        data_peak = after["VmHWM"] - after["RssFile"]
        added = max(data_peak - before["RssAnon"], 0)
        peak = data_peak + max(after["RssFile"], _LIBRARY_BYTES)
        return Measurement(details.pop("seconds", seconds), added, peak, details=details)

    return in_fork(timed, cap)


def in_fork(function: Callable[[], Measurement], cap: float) -> Measurement:
    """Return `function()` from a new process, or why it failed."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_report, args=(function, sender))
    gc.freeze()  # or the child's collector would copy every page of objects
    child.start()
    sender.close()
    process, end, peak = psutil.Process(child.pid), time.monotonic() + cap, 0
    try:
        while not receiver.poll(0.1):
            if (peak := max(peak, process.memory_info().rss)) > MEMORY_LIMIT:
                return Measurement(peak=peak, failure="out of memory")
            if time.monotonic() > end:
                return Measurement(peak=peak, failure=f"over {cap:g} s")
        return receiver.recv()
    except EOFError:
        child.join()
        is_killed = child.exitcode == -signal.SIGKILL
        return Measurement(peak=peak, failure="out of memory" if is_killed else "crashed")
    finally:
        kill_tree(process)
        child.join()
        receiver.close()


def kill_tree(process: psutil.Process) -> None:
    """End a process that this one started, and all that it started in turn."""
    with suppress(psutil.NoSuchProcess):
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


def use_threads(n_threads: int) -> None:
    torch.set_num_threads(n_threads)
    threadpool_limits(n_threads, user_api="openmp")


def memory_status(path: Path = Path("/proc/self/status")) -> dict[str, int]:
    """Return Linux's memory counters of a process, in bytes."""
    found = re.findall(r"(\w+):\s+(\d+) kB", path.read_text())
    return {name: 1024 * int(kilobytes) for name, kilobytes in found}


def _report(function: Callable[[], Measurement], sender: Connection) -> None:
    start = time.perf_counter()
    try:
        result = function()
    except KeyboardInterrupt:
        return
    except MemoryError as error:
        # The library's refusals name a size; a failed allocation comes too late.
        failure = "refused" if "would need" in str(error) else "out of memory"
        seconds = time.perf_counter() - start
        result = Measurement(failure=failure, details={"message": str(error), "after": seconds})
    except Exception as error:
        traceback.print_exc(file=sys.__stderr__)
        failure = "out of memory" if "can't allocate" in str(error) else type(error).__name__
        result = Measurement(failure=failure, details={"message": str(error)})
    sender.send(result)


_LIBRARY_BYTES = memory_status()["RssFile"]
