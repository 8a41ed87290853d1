"""Close as many gates as a bound on the change in the predictions allows."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from skgraph_al._parameters import check_count, check_number
from skgraph_al.explain._fidelity import Change, divergence, lead_shift
from skgraph_al.explain._gates import LayerGates, expected_l0, is_open, sample_gates, saturation
from skgraph_al.explain._passes import Gate, Pass
from skgraph_al.nn._training import Adam

_STEPS_PER_CHECK = 5
_REOPENING_STEPS = 0.05 * 1.3 ** np.arange(80)
_MULTIPLIER_RATE = 0.03
_MULTIPLIER_RANGE = 1e-2, 1e2


@dataclass(frozen=True)
class Settings:
    """The bounds, and how to search within them. See `GraphMask` for their meanings."""

    tolerance: float
    min_agreement: float
    learning_rate: float
    max_iter: int
    verbose: bool = False

    def __post_init__(self) -> None:
        check_number("tolerance", self.tolerance, positive=True)
        check_number("min_agreement", self.min_agreement)
        if self.min_agreement > 1:
            raise ValueError(f"min_agreement is a share from 0 to 1, got {self.min_agreement!r}.")
        check_number("learning_rate", self.learning_rate, positive=True)
        check_count("max_iter", self.max_iter)

    def allows(self, change: Change) -> bool:
        """Tell whether both bounds hold."""
        return change.divergence <= self.tolerance and change.agreement >= self.min_agreement


class Gates(torch.nn.ModuleList):
    """The gates and baselines of all layers."""

    def __init__(self, layers: Iterable[LayerGates] = ()) -> None:
        super().__init__(layers)

    def decide(self, run: Pass) -> tuple[list[np.ndarray], list[torch.Tensor]]:
        """Return which of the messages of `run` are kept, and the baselines, per layer."""
        layers: Any = list(self)
        with torch.no_grad():
            pairs = zip(layers, run.layers, strict=True)
            return [is_open(gates(each)) for gates, each in pairs], [g.baseline for g in layers]

    def raise_scores(self, amount: float) -> None:
        """Add `amount` to every score, which opens the gates that were closest to open."""
        layers: Any = list(self)
        for layer in layers:
            layer.bias.data += amount

    def measure(self, run: Pass) -> tuple[int, Change]:
        """Return how many messages of `run` are kept, and what that does to its predictions."""
        kept, baselines = self.decide(run)
        n_kept = sum(int(each.sum()) for each in kept)
        return n_kept, Change.between(run.logits, run.keeping(kept, baselines))


class Multipliers:
    """The Lagrange multipliers of the bounds on divergence and on changed predictions."""

    def __init__(self, settings: Settings, n_nodes: int) -> None:
        # They start high, so that gates close gradually and from the safe side.
        self.values = np.clip([0.03 / settings.tolerance, 4.0], *_MULTIPLIER_RANGE)
        # Half a node stands in for a bound of none, which leaves no slack to measure by.
        self._bounds = np.array(
            [settings.tolerance, max(1 - settings.min_agreement, 0.5 / n_nodes)]
        )

    def ascend(self, changes: Sequence[Change]) -> None:
        """Raise the multiplier of a bound that one of `changes` breaks, and lower the other's."""
        worst = np.max([(each.divergence, 1 - each.agreement) for each in changes], axis=0)
        factors = np.exp(_MULTIPLIER_RATE * np.clip(worst / self._bounds - 1, -1, 1))
        self.values = np.clip(self.values * factors, *_MULTIPLIER_RANGE)


class Sparsest:
    """Remember the gates' sparsest state that meets the bounds on every pass."""

    def __init__(self, gates: Gates, run: Pass, held_out: Pass | None, settings: Settings) -> None:
        self._gates, self._run, self._held_out, self._settings = gates, run, held_out, settings
        self._state, self._fewest = copy.deepcopy(gates.state_dict()), math.inf
        self.on_held_out: list[Change] = []

    def observe(self) -> bool:
        """Measure the gates as they stand, and tell whether they meet the bounds."""
        if self._held_out is not None:
            self.on_held_out = [self._gates.measure(self._held_out)[1]]
        if not all(map(self._settings.allows, self.on_held_out)):
            return False
        n_kept, change = self._gates.measure(self._run)
        if self._settings.allows(change) and n_kept <= self._fewest:
            self._state, self._fewest = copy.deepcopy(self._gates.state_dict()), n_kept
        return self._settings.allows(change)

    def restore(self) -> None:
        """Put the gates in that state."""
        self._gates.load_state_dict(self._state)


def train_gates(
    gates: Gates, run: Pass, held_out: Pass | None, settings: Settings, rng: np.random.Generator
) -> None:
    """Train `gates` in place, to the sparsest state found that meets the bounds on both passes."""
    multipliers = Multipliers(settings, len(run.logits))
    sparsest = Sparsest(gates, run, held_out, settings)
    # Layers join from last to first.
    for first in range(len(gates) - 1, 0, -1):
        stage = Stage(gates, first, run, rng)
        for _ in range(settings.max_iter // 10):
            stage.step(multipliers, settings.learning_rate)

    stage = Stage(gates, 0, run, rng)
    steps_left = range(settings.max_iter, 0, -1)
    for left in tqdm(steps_left, unit="step", leave=False, disable=not settings.verbose):
        rate = settings.learning_rate * min(1, 2 * left / settings.max_iter)
        # The gates fit their own nodes too well, so the held-out ones also steer the multipliers.
        multipliers.ascend([stage.step(multipliers, rate), *sparsest.on_held_out])
        if left % _STEPS_PER_CHECK == 0:
            sparsest.observe()

    # Training ends near the bounds, but on either side. Open gates always meet them.
    for amount in _REOPENING_STEPS:
        if sparsest.observe():
            break
        gates.raise_scores(amount)
    sparsest.restore()


class _AdamWithRate(Adam):
    def step_at(self, rate: float, gradients: tuple[torch.Tensor, ...]) -> None:
        self._rate = rate
        self.step(gradients)


class Stage:
    """Descent on the Lagrangian for the layers from `first` on, with the earlier ones open."""

    def __init__(self, gates: Gates, first: int, run: Pass, rng: np.random.Generator) -> None:
        self._layers: list[Any] = list(gates)[first:]
        self._first, self._run, self._rng = first, run, rng
        self._parameters: list[torch.Tensor] = [p for g in self._layers for p in g.parameters()]
        self._optimizer = _AdamWithRate(self._parameters, 0, 0)
        self._n_messages = max(sum(len(layer.slots) for layer in run.layers), 1)

    def step(self, multipliers: Multipliers, rate: float) -> Change:
        """Take one step, and return the change under the gates that were drawn for it."""
        run = self._run
        pairs = zip(self._layers, run.layers[self._first :], strict=True)
        scores = [layer(messages) for layer, messages in pairs]
        drawn = [
            Gate(sample_gates(each, self._rng), layer.baseline)
            for layer, each in zip(self._layers, scores, strict=True)
        ]
        logits = run([*[None] * self._first, *drawn])
        every = torch.cat(scores)
        # The share of changed predictions has no gradient, so a smooth cost stands in for it.
        loss = (
            (expected_l0(every) + saturation(every)) / self._n_messages
            + multipliers.values[0] * divergence(run.logits, logits)
            + multipliers.values[1] * lead_shift(run.logits, logits)
        )
        if not loss.isfinite():
            raise ValueError("Training the gates diverged. Lower learning_rate.")
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        with torch.no_grad():
            self._optimizer.step_at(rate, gradients)
        return Change.between(run.logits, logits.detach())
