"""Choose the nodes that a model labels for itself, and weigh them against the answers."""

import dataclasses

import numpy as np

from skgraph_al.labels import Targets

# A few labels say little about how large the classes are, so each class is credited this many.
_PRIOR_LABELS = 10


def class_shares(answers: Targets) -> np.ndarray:
    """Return each class's share of the pseudo-labels; none for a class that no answer supports."""
    counts = answers.distributions.sum(axis=0)
    counts = np.where(counts > 0, counts + _PRIOR_LABELS, 0)
    return counts / counts.sum()


def most_confident(probabilities: np.ndarray, taken: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    """Return for each class k the `quotas[k]` surest nodes predicted as k, leaving out `taken`."""
    free = np.delete(np.arange(len(probabilities)), taken)
    free = free[np.argsort(-probabilities[free].max(axis=1), kind="stable")]
    predicted = probabilities[free].argmax(axis=1)
    return np.concatenate([free[predicted == k][:quota] for k, quota in enumerate(quotas)])


def with_pseudo_labels(
    answers: Targets, nodes: np.ndarray, codes: np.ndarray, total_weight: float
) -> Targets:
    """Return the unchanged `answers`, and hard labels for `nodes`, none of which has an answer.

    Together the new labels weigh `total_weight` times the answers, split by `class_shares`, so
    that neither their number nor a class that is easy to predict can drown what was paid for.
    None of them weighs more than an average answer.
    """
    shares = class_shares(answers)
    weights = total_weight * answers.weights.sum() * shares[codes] / np.bincount(codes)[codes]
    rows = np.eye(len(shares))[codes]
    pseudo = Targets.from_rows(
        nodes, rows, np.minimum(weights, answers.weights.mean()), answers.error_rate
    )
    order = np.argsort(np.append(answers.nodes, pseudo.nodes))
    # Reading the answers' rows again would forget their votes and likelihoods.
    joined = {
        name: np.concatenate([values, getattr(pseudo, name)])[order]
        for name, values in vars(answers).items()
        if isinstance(values, np.ndarray)
    }
    return dataclasses.replace(answers, **joined)  # type: ignore[arg-type]
