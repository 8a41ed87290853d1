"""Checks on constructor parameters, shared by every layer."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a value that is not one of `choices`."""
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}, got {value!r}.")


def check_count(name: str, value: Any, minimum: int = 1) -> None:
    """Refuse anything but a whole number from `minimum` upward."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, got {value!r}.")


def check_number(name: str, value: Any, *, positive: bool = False, below: float = np.inf) -> None:
    """Refuse anything outside [0, below), or (0, below) if `positive`. NaN is outside both."""
    if not isinstance(value, Real) or not 0 <= float(value) < below or (positive and value == 0):
        interval = f"{'(' if positive else '['}0, {below})"
        raise ValueError(f"{name} must be a number in {interval}, got {value!r}.")


def make_generator(random_state: Any, *stream: int) -> np.random.Generator:
    """Return a private generator; `stream` tells apart the uses of one seed.

    Unlike scikit-learn's `check_random_state`, None does not mean NumPy's global generator.
    """
    if random_state is None:
        return np.random.default_rng()
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        random_state = int.from_bytes(random_state.bytes(8))
    check_count("random_state", random_state, minimum=0)
    return np.random.default_rng([int(random_state), *stream])


def seed_if_unset(estimator: Any, seed: int) -> Any:
    """Set every `random_state` of `estimator` that is None, nested ones included."""
    unset = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return estimator.set_params(**unset)
