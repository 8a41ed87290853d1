"""Time the commands and the page on a generated graph, each in a process of its own.

    python examples/benchmarks/project_speed.py [--nodes 100000] [--seconds 30]

Four scripted experts answer over HTTP, pausing for a random time before each answer.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from _common import print_table, seconds

from skgraph_al.datasets import make_graph

COMMAND = [sys.executable, "-c", "from skgraph_al.cli import main; main()"]
N_CLASSES, N_EXPERTS, MEAN_PAUSES = 10, 4, (1.0, 0.25)


def write_files(folder: Path, n_nodes: int) -> np.ndarray:
    """Write nodes with 20 words each from a vocabulary of 5,000, and return their labels."""
    graph = make_graph(n_nodes, N_CLASSES, n_features=5000, sparse_features=True, random_state=0)
    rows = np.split(graph.features.indices, graph.features.indptr[1:-1])
    titles = [" ".join(f"w{word}" for word in row.tolist()) for row in rows]
    pd.DataFrame({"title": titles}).to_csv(folder / "nodes.csv", index_label="id")
    edges = sp.triu(graph.adjacency)
    pd.DataFrame({"source": edges.row, "target": edges.col}).to_csv(
        folder / "edges.csv", index=False
    )
    return graph.labels


def play(port: int, expert: int, labels: np.ndarray, pause: float, duration: float) -> list[float]:
    """Answer for `duration` seconds, and return the wait for each next question."""
    rng, waits = random.Random(expert), []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:

        def call(name: str, **body: Any) -> Any:
            data = json.dumps({"expert": f"script {expert}", **body})
            connection.request("POST", f"/api/{name}", data, {"Content-Type": "application/json"})
            return json.load(connection.getresponse())["question"]

        # Two of them know half of the classes, so the server keeps several plans.
        known = None if expert < 2 else [f"c{k}" for k in range(expert % 2, N_CLASSES, 2)]
        question, end = call("expert", classes=known), time.monotonic() + duration
        while time.monotonic() < end:
            time.sleep(rng.uniform(0, 2 * pause))
            is_right = question["label"] == f"c{labels[int(question['id'])]}"
            start = time.perf_counter()
            question = call("answer", key=question["key"], answer="yes" if is_right else "no")
            waits.append(time.perf_counter() - start)
    return waits


def main(folder: Path, n_nodes: int, duration: float) -> None:
    """Print the table of timings."""
    labels, times = write_files(folder, n_nodes), {}

    def run(line: str, repeats: int = 1) -> str:
        options: dict[str, Any] = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
        runs = [seconds(subprocess.run, COMMAND + line.split(), **options) for _ in range(repeats)]
        return f"{np.median(runs):.2f} s"

    classes = ",".join(f"c{k}" for k in range(N_CLASSES))
    times["`--help`, median of 9"] = run("--help", 9)
    times["`init`"] = run(
        f"init p --nodes nodes.csv --edges edges.csv --text title --classes {classes}"
    )

    start = time.perf_counter()
    serve = [*COMMAND, "serve", "p", "--port", "0"]
    with subprocess.Popen(serve, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline().split(":")[2].split("/")[0])
            times["`serve`, until it is ready"] = f"{time.perf_counter() - start:.2f} s"
            for pause in MEAN_PAUSES:
                with ThreadPoolExecutor(N_EXPERTS) as pool:
                    plays = [
                        pool.submit(play, port, i, labels, pause, duration)
                        for i in range(N_EXPERTS)
                    ]
                waits = 1000 * np.concatenate([each.result() for each in plays])
                times[f"answer to next question, {N_EXPERTS} experts, {pause:g} s per answer"] = (
                    f"median {np.median(waits):.0f} ms, 95th percentile "
                    f"{np.percentile(waits, 95):.0f} ms, longest {waits.max():.0f} ms "
                    f"({len(waits)} answers)"
                )
        finally:
            server.terminate()

    times["`status`, median of 9"] = run("status p", 9)
    times["`ask -n 50`"] = run("ask p -n 50")
    pd.read_csv(folder / "questions.csv").assign(answer="?").to_csv(folder / "questions.csv")
    times["`tell`, 50 answers"] = run("tell p questions.csv")
    times["`export`"] = run("export p")
    print_table({f"{n_nodes:,} nodes": times})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.nodes, arguments.seconds)
