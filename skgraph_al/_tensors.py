"""Devices, and the one sparse product that networks and propagation share."""

from typing import Any

import numpy as np
import torch

# Multiply-adds per step below which a GPU's launches and copies take longer than a CPU's work.
_WORTH_A_GPU = 2e7


def check_device(device: Any, work: float = np.inf) -> torch.device:
    """Return the torch device for a name.

    "auto" is CUDA where there is one and a step's `work`, in multiply-adds, is enough to gain.
    """
    if device == "auto":
        device = "cuda" if work >= _WORTH_A_GPU and torch.cuda.is_available() else "cpu"
    try:
        chosen = torch.device(device)
    except (RuntimeError, TypeError) as error:
        raise ValueError(f'device must be "cpu", "cuda" or "auto", got {device!r}.') from error
    if chosen.type not in ("cpu", "cuda") or (
        chosen.type == "cuda" and (chosen.index or 0) >= torch.cuda.device_count()
    ):
        raise ValueError(f'device={device!r} is not available here. Use "cpu" or "auto".')
    return chosen


def as_tensor(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Return `array` on `device`. torch cannot share a read-only array, such as joblib's maps."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device)


def csr_product(
    indices: torch.Tensor, offsets: torch.Tensor, values: torch.Tensor, dense: torch.Tensor
) -> torch.Tensor:
    """Return the CSR matrix with these parts times `dense`, outside autograd."""
    # A weighted sum of rows is a CSR product, and this kernel is the fastest one that torch or
    # SciPy has for it on a CPU, but only for contiguous input that needs no gradient.
    # The checks of its wrapper in torch.nn.functional take as long as a small product.
    rows = (dense.detach() if dense.requires_grad else dense).contiguous()
    return torch.embedding_bag(rows, indices, offsets, False, 0, False, values, True)[0]


def usable_device(device: Any, work: float) -> torch.device:
    """Return `check_device`, or the CPU on a machine with no GPU, for a model that is fitted."""
    return check_device(device if torch.cuda.is_available() else "cpu", work)
