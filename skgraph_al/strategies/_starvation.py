"""Keep asking about classes that the model has too few examples of to predict."""

import numpy as np

from skgraph_al.labels import Targets, restrict

MODE = "few"
FEW = 5
PRIOR = 10
_N_ITERATIONS = 10


def rescue_starved(
    probabilities: np.ndarray, candidates: np.ndarray, is_open: np.ndarray, targets: Targets
) -> np.ndarray:
    confirmed = targets.candidates[targets.is_hard].sum(axis=0)
    c = len(confirmed)
    if MODE == "few":
        shares = (confirmed < FEW) / c
    elif MODE == "soft":
        shares = FEW / (FEW + confirmed) / c
    else:
        shares = (confirmed + PRIOR) / (confirmed + PRIOR).sum() * (confirmed < FEW)
    if not is_open.any():
        return probabilities
    floored = np.maximum(probabilities, 1e-12) * candidates
    rows = floored[is_open]
    scales = np.ones(c)
    for _ in range(_N_ITERATIONS):
        means = scales * ((1 / (rows @ scales)) @ rows) / len(rows)
        scales = np.maximum(scales * shares / np.maximum(means, 1e-12), 1)
    return restrict(floored * scales, candidates)
