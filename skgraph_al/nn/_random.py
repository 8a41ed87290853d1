"""Initial weights and dropout from a private generator, so global ones stay untouched."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from skgraph_al._memory import require_memory
from skgraph_al.nn._sparse import SparseMatrix

# A weight, its gradient, Adam's two moments, its running mean and its best value.
_BYTES_PER_WEIGHT = 24
_N_WINDOWS = 2**16
_GLOBAL_GENERATOR = threading.RLock()


def glorot(n_inputs: int, n_outputs: int, rng: np.random.Generator) -> torch.nn.Parameter:
    """Return a weight matrix with Glorot and Bengio's uniform start."""
    require_memory(
        _BYTES_PER_WEIGHT * n_inputs * n_outputs,
        f"Training {n_inputs:,} by {n_outputs:,} weights",
        "Lower hidden_size.",
    )
    limit = math.sqrt(6 / (n_inputs + n_outputs))
    weights = rng.uniform(-limit, limit, (n_inputs, n_outputs)).astype(np.float32)
    return torch.nn.Parameter(torch.from_numpy(weights))


@contextmanager
def borrowed_generator(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch's global generator, which users' modules draw from, and then put it back."""
    gpus = [device] if device is not None and device.type == "cuda" else []
    with _GLOBAL_GENERATOR, torch.random.fork_rng(gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield


class Dropout:
    """Dropout for tensors and for the stored values of a `SparseMatrix`. The default is off.

    Drawing a mask costs more than the product that it is for. So one long mask is drawn, and each
    call takes a window of it at a random place: entries are still dropped independently.
    """

    def __init__(
        self,
        rate: float = 0.0,
        rng: np.random.Generator | None = None,
        device: torch.device | None = None,
    ) -> None:
        self._rate, self._rng, self._device = rate, rng, device
        self._factors = torch.empty(0)

    def __call__(self, inputs: Any) -> Any:
        """Zero each entry with probability `rate`, and scale the others to keep the mean."""
        if self._rate == 0:
            return inputs
        if isinstance(inputs, SparseMatrix):
            return SparseMatrix(inputs.pattern, inputs.values * self._window(inputs.values))
        return inputs * self._window(inputs)

    def with_relu_(self, states: torch.Tensor) -> torch.Tensor:
        """Return `self(states.relu())`, worked out in the memory of `states`."""
        return (states.mul_(self._window(states)) if self._rate else states).relu_()

    def _window(self, like: torch.Tensor) -> torch.Tensor:
        rng = self._rng = self._rng or np.random.default_rng()
        size = like.numel()
        if size + _N_WINDOWS > self._factors.numel():
            # Sampled fields vary in size, and some room saves drawing again for each larger one.
            n_factors = size + _N_WINDOWS + size // _N_WINDOWS * _N_WINDOWS // 8
            is_kept = rng.random(n_factors, dtype=np.float32) >= self._rate
            self._factors = torch.from_numpy(is_kept / np.float32(1 - self._rate)).to(self._device)
        start = int(rng.random() * _N_WINDOWS)
        window = self._factors[start : start + size]
        return window if like.ndim == 1 else window.view_as(like)
