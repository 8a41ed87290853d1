"""Turn yes/no answers into label rows."""

from typing import Any

import numpy as np

from skgraph_al.labels._targets import restrict

# A zero rules a class out for good, which only an answer may do, never an overconfident model.
_SMALLEST_BELIEF = 1e-6


def check_answers(yes: Any) -> np.ndarray:
    """Return answers as booleans. Text is refused, since "no" is truthy."""
    answers = np.ravel(yes)
    for answer in answers.tolist():
        if not isinstance(answer, int | float | np.bool_) or answer not in (0, 1):
            raise ValueError(f"Each answer must be True or False (or 1 or 0), got {answer!r}.")
    return answers.astype(bool)


def answer_sets(n_classes: int, asked: np.ndarray, yes: np.ndarray) -> np.ndarray:
    """Return, per answer, which classes agree with it."""
    return (asked[:, None] == np.arange(n_classes)) == yes[:, None]


def answer_rows(
    beliefs: np.ndarray, candidates: np.ndarray, asked: np.ndarray, yes: np.ndarray
) -> np.ndarray:
    """Return one-hot rows for "yes", and for "no" the belief without the refused class.

    Examples
    --------
    >>> belief, anything = np.array([[0.5, 0.3, 0.2]]), np.ones((1, 3), dtype=bool)
    >>> answer_rows(belief, anything, np.array([0]), np.array([False]))
    array([[0. , 0.6, 0.4]])
    """
    agrees = answer_sets(beliefs.shape[1], asked, yes)
    left = agrees & candidates
    # An answer against earlier ones is recorded as given, for `Targets` to count as a vote.
    left = np.where(left.any(axis=1, keepdims=True), left, agrees)
    return restrict(np.maximum(beliefs, _SMALLEST_BELIEF), left)
