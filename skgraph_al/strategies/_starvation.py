"""Keep asking about classes that the model has too few examples of to predict.

If each question is about the likeliest class, a class with no "yes" is never likeliest, so it is
never asked about and never learnt.
"""

import numpy as np

from skgraph_al.labels import Targets

# Refusals that halve the share of a class with no "yes": it may be rare, or absent.
_PATIENCE = 10
# Confirmed nodes at which a class's claim on the questions has halved.
ENOUGH_EXAMPLES = 3
_N_ITERATIONS = 10
# A share estimated from this many nodes has a standard error below 0.004.
_MOST_NODES = 20_000
_SMALLEST_PROBABILITY = 1e-12


def answer_counts(targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """Return, per class, the nodes confirmed to have it and the unsettled nodes that do not."""
    is_hard = targets.is_hard
    return targets.candidates[is_hard].sum(axis=0), (~targets.candidates[~is_hard]).sum(axis=0)


def rescue_scales(
    probabilities: np.ndarray, candidates: np.ndarray, is_open: np.ndarray, targets: Targets
) -> np.ndarray:
    """Return the factors that raise classes to their fair share of the open nodes' probability.

    A class with hardly any example is equally unlikely everywhere, so that alone would still not
    make it the likeliest anywhere. It is raised until it leads at its share of the nodes.
    """
    nodes = np.flatnonzero(is_open)
    if len(nodes) == 0:
        return np.ones(candidates.shape[1])
    if len(nodes) > _MOST_NODES:
        nodes = np.sort(np.random.default_rng(0).choice(nodes, _MOST_NODES, replace=False))
    rows = floored(probabilities[nodes], candidates[nodes]).astype(np.float64)
    scales, shares = starvation_scales(rows, targets), _fair_shares(targets, ENOUGH_EXAMPLES)
    columns = np.ascontiguousarray((rows * scales).T)
    columns /= columns.max(axis=0)
    for k in np.flatnonzero(answer_counts(targets)[0] < 3 * ENOUGH_EXAMPLES):
        scales[k] /= np.quantile(columns[k], 1 - shares[k]) or 1
    return scales


def floored(probabilities: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Return the candidates' probabilities, none so small that no factor could raise it."""
    return np.maximum(probabilities, _SMALLEST_PROBABILITY) * candidates


def starvation_scales(rows: np.ndarray, targets: Targets, enough: float = np.inf) -> np.ndarray:
    """Return the factors, 1 or more, that give each class its fair share of the sum of `rows`."""
    shares = _fair_shares(targets, enough)
    scales = np.ones(len(shares))
    for _ in range(_N_ITERATIONS):
        means = scales * ((1 / (rows @ scales)) @ rows) / len(rows)
        wanted = np.divide(scales * shares, means, out=np.ones(len(shares)), where=means > 0)
        scales = np.maximum(wanted, 1)
    return scales


def _fair_shares(targets: Targets, enough: float) -> np.ndarray:
    """Return 1 / n_classes, less for a class often refused, and half at `enough` examples."""
    confirmed, refused = answer_counts(targets)
    merit = (2 * confirmed + _PATIENCE) / (confirmed + refused + _PATIENCE)
    return np.minimum(merit, 1) / len(merit) / (1 + (confirmed / enough) ** 2)
