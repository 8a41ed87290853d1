"""Initial weights and dropout from a private generator, so global ones stay untouched."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from skgraph_al.nn._sparse import SparseMatrix

_LEVELS = 2**16
_GLOBAL_GENERATOR = threading.RLock()


def glorot(n_inputs: int, n_outputs: int, rng: np.random.Generator) -> torch.nn.Parameter:
    """Return a weight matrix with Glorot and Bengio's uniform start."""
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
    """Dropout for tensors and for the stored values of a `SparseMatrix`. The default is off."""

    def __init__(
        self,
        rate: float = 0.0,
        rng: np.random.Generator | None = None,
        device: torch.device | None = None,
    ) -> None:
        self._threshold = min(round(rate * _LEVELS), _LEVELS - 1)
        self._scale = np.float32(_LEVELS / (_LEVELS - self._threshold))
        self._rng = np.random.default_rng(rng)
        self._device_rng = None
        if device is not None and device.type != "cpu":
            self._device_rng = torch.Generator(device).manual_seed(int(self._rng.integers(2**63)))

    def __call__(self, inputs: Any) -> Any:
        """Zero each entry with probability `rate`, and scale the others to keep the mean."""
        if self._threshold == 0:
            return inputs
        if isinstance(inputs, SparseMatrix):
            return SparseMatrix(inputs.pattern, self(inputs.values))
        return inputs * self._factors(inputs.numel()).view_as(inputs)

    def _factors(self, size: int) -> torch.Tensor:
        if (rng := self._device_rng) is not None:
            draws = torch.randint(_LEVELS, (size,), generator=rng, device=rng.device)
            return (draws >= self._threshold) * float(self._scale)
        # Four draws from each 64 random bits: several times faster than sampling floats.
        bits = self._rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size]
        factors = (bits >= self._threshold).astype(np.float32)
        factors *= self._scale
        return torch.from_numpy(factors)
