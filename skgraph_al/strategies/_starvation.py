"""Keep asking about classes that the model has too few examples of to predict.

If each question is about the likeliest class, a class with no "yes" is never likeliest, so it is
never asked about and never learnt.
"""

import numpy as np

from skgraph_al.labels import Targets, restrict

# Refusals that halve the share of a class with no "yes": it may be rare, or absent.
_PATIENCE = 10
_N_ITERATIONS = 10
_SMALLEST_PROBABILITY = 1e-12


def answer_counts(targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """Return, per class, the nodes confirmed to have it and the unsettled nodes that do not."""
    is_hard = targets.is_hard
    return targets.candidates[is_hard].sum(axis=0), (~targets.candidates[~is_hard]).sum(axis=0)


def rescue_starved(
    probabilities: np.ndarray, candidates: np.ndarray, is_open: np.ndarray, targets: Targets
) -> np.ndarray:
    """Return `probabilities` with the `starvation_scales` of the open nodes applied."""
    if not is_open.any():
        return probabilities
    floored = np.maximum(probabilities, _SMALLEST_PROBABILITY) * candidates
    return restrict(floored * starvation_scales(floored[is_open], targets), candidates)


def starvation_scales(rows: np.ndarray, targets: Targets, enough: float = np.inf) -> np.ndarray:
    """Return the factors, 1 or more, that give each class its fair share of the probability `rows`.

    The fair share is 1 / n_classes. It is less for a class that gets "no" more often than "yes",
    and halves at `enough` confirmed nodes.
    """
    confirmed, refused = answer_counts(targets)
    merit = (2 * confirmed + _PATIENCE) / (confirmed + refused + _PATIENCE)
    shares = np.minimum(merit, 1) / len(merit) / (1 + (confirmed / enough) ** 2)
    scales = np.ones(len(shares))
    for _ in range(_N_ITERATIONS):
        means = scales * ((1 / (rows @ scales)) @ rows) / len(rows)
        wanted = np.divide(scales * shares, means, out=np.ones(len(shares)), where=means > 0)
        scales = np.maximum(wanted, 1)
    return scales
