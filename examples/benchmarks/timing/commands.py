"""Every verb of the command line, each in a new process, on one project made from CSV files."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow
import pyarrow.csv
import scipy.sparse as sp

from skgraph_al.datasets import GraphDataset
from timing.experts import answer_over_http
from timing.graphs import to_parts
from timing.measuring import Case, Measurement, kill_tree, memory_status

# After exec, getrusage would report the peak of the process that forked.
_PROGRAM = """
import atexit
atexit.register(lambda: open("memory", "w").write(open("/proc/self/status").read()))
from skgraph_al.cli import main
main()
"""
# In an order in which each has something to do.
_AFTER_SERVING = {
    "label": "label p",
    "status": "status p",
    "log": "log p",
    "conflicts": "conflicts p",
    "undo": "undo p 1",
    "resolve": "resolve p 0 c0",
    "expert": "expert p someone --classes c0,c1",
    "release": "release p",
    "export": "export p",
    "audit -n 100": "audit p -n 100",
    "edit-class": "edit-class p c0 --description first",
    "add-class": "add-class p another",
}


def run(data: GraphDataset, name: str, cap: float) -> Case:
    with tempfile.TemporaryDirectory() as scratch:
        return dict(_use_project(data, Path(scratch), 3 * cap))


def _use_project(data: GraphDataset, folder: Path, cap: float) -> Iterator[tuple[str, Measurement]]:
    def timed(line: str) -> Measurement:
        return _run_command(line, folder, cap)

    inputs, additions = _write_files(data, folder)
    yield "--help", timed("--help")
    classes = ",".join(f"c{k}" for k in data.classes)
    yield "init", (made := timed(f"init p {inputs} --classes {classes}"))
    if not made.failure:
        yield "ask -n 50", (asked := timed("ask p -n 50"))
        if not asked.failure:
            sheet = pd.read_csv(folder / "questions.csv")
            is_right = sheet["class"] == [f"c{k}" for k in data.labels[sheet["id"]]]
            sheet.assign(answer=np.where(is_right, "yes", "no")).to_csv(folder / "answers.csv")
            yield "tell", timed("tell p answers.csv")
        yield "serve", _serve(data, folder, cap)
        yield from ((title, timed(line)) for title, line in _AFTER_SERVING.items())
        yield "add", timed(f"add p {additions}")
    _write_npz(data, folder / "graph.npz")
    yield "simulate", timed("simulate graph.npz -s variance --seeds 1 --budget 400 --rounds 5")


@contextmanager
def _started(line: str, folder: Path, cap: float) -> Iterator[subprocess.Popen[str]]:
    """Start a command, and end it after `cap` seconds or on leaving."""
    arguments = [sys.executable, "-c", _PROGRAM, *line.split()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        (folder / "errors").open("w") as errors,
        subprocess.Popen(arguments, cwd=folder, text=True, stderr=errors, **pipes) as command,
    ):
        process = psutil.Process(command.pid)
        timer = threading.Timer(cap, kill_tree, [process])
        timer.start()
        try:
            yield command
        finally:
            timer.cancel()
            kill_tree(process)


def _run_command(line: str, folder: Path, cap: float) -> Measurement:
    start = time.perf_counter()
    with _started(line, folder, cap) as command:
        command.communicate("y\nq\n")  # for label: one answer, then quit
    seconds = time.perf_counter() - start
    if command.returncode:
        return _failure(folder, seconds, cap)
    return Measurement(seconds, peak=memory_status(folder / "memory")["VmHWM"])


def _serve(data: GraphDataset, folder: Path, cap: float) -> Measurement:
    duration, start = 10 if data.name == "titles" else 3, time.perf_counter()
    with _started("serve p --host 127.0.0.1 --port 0", folder, cap + duration) as server:
        try:
            port = int(server.stdout.readline().split(":")[2].split("/")[0])
            seconds = time.perf_counter() - start
            waits = answer_over_http(port, data.labels, duration)
            peak = memory_status(Path(f"/proc/{server.pid}/status"))["VmHWM"]
        except (IndexError, KeyError, OSError):
            return _failure(folder, time.perf_counter() - start, cap)
    details = {"median": np.median(waits), "p95": np.percentile(waits, 95), "answers": len(waits)}
    return Measurement(seconds, peak=peak, details=details)


def _failure(folder: Path, seconds: float, cap: float) -> Measurement:
    print(message := (folder / "errors").read_text(), file=sys.stderr, end="")
    failure = f"over {cap:g} s" if seconds >= cap else "failed"
    return Measurement(failure=failure, details={"message": message})


def _write_files(data: GraphDataset, folder: Path) -> tuple[str, str]:
    """Write a user's files, and ten more nodes. Return the options that name each set."""
    edges, n_nodes = sp.triu(data.adjacency), len(data.labels)
    # pandas takes ten times as long over millions of rows.
    table = pyarrow.table({"source": edges.row, "target": edges.col})
    pyarrow.csv.write_csv(table, folder / "edges.csv")
    nodes, new = pd.DataFrame({"id": range(n_nodes)}), n_nodes + np.arange(10)
    inputs, additions = "--nodes nodes.csv --edges edges.csv", "--nodes new.csv --edges links.csv"
    if sp.issparse(data.features):
        rows = np.split(data.features.indices, data.features.indptr[1:-1])
        nodes["title"] = [" ".join(f"w{word}" for word in row.tolist()) for row in rows]
        inputs += " --text title"
    else:
        np.save(folder / "nodes.npy", data.features)
        np.save(folder / "new.npy", data.features[:10])
        inputs, additions = f"{inputs} --embeddings nodes.npy", f"{additions} --embeddings new.npy"
    nodes.to_csv(folder / "nodes.csv", index=False)
    nodes[:10].assign(id=new).to_csv(folder / "new.csv", index=False)
    pd.DataFrame({"source": new, "target": range(10)}).to_csv(folder / "links.csv", index=False)
    return inputs, additions


def _write_npz(data: GraphDataset, path: Path) -> None:
    """Write the layout of `save_npz`, without its slow compression."""
    arrays = {"labels": data.labels, **to_parts("adj", data.adjacency)}
    is_sparse = sp.issparse(data.features)
    np.savez(path, **arrays, **to_parts("attr" if is_sparse else "attr_matrix", data.features))
