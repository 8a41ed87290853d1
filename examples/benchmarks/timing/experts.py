"""Scripted experts who answer the questions of a `skgraph-al serve` on loopback."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from typing import Any

import numpy as np

N_EXPERTS, MEAN_PAUSE = 4, 0.25


def answer_over_http(port: int, labels: np.ndarray, duration: float) -> np.ndarray:
    """Let all experts answer for `duration` seconds, and return each wait for a next question."""
    with ThreadPoolExecutor(N_EXPERTS) as pool:
        waits = pool.map(partial(_answer, port, labels, duration), range(N_EXPERTS))
        return np.concatenate(list(waits))


def _answer(port: int, labels: np.ndarray, duration: float, expert: int) -> list[float]:
    rng, waits = random.Random(expert), []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:

        def call(name: str, **body: Any) -> Any:
            data = json.dumps({"expert": f"script {expert}", **body})
            connection.request("POST", f"/api/{name}", data, {"Content-Type": "application/json"})
            return json.load(connection.getresponse())["question"]

        # Two of them know half of the classes, so the server keeps several plans.
        known = None if expert < 2 else [f"c{k}" for k in range(expert % 2, labels.max() + 1, 2)]
        question, end = call("expert", classes=known), time.monotonic() + duration
        while time.monotonic() < end:
            time.sleep(rng.uniform(0, 2 * MEAN_PAUSE))
            is_right = question["label"] == f"c{labels[int(question['id'])]}"
            start = time.perf_counter()
            question = call("answer", key=question["key"], answer="yes" if is_right else "no")
            waits.append(time.perf_counter() - start)
    return waits
