"""Close as many gates as a bound on the change in the predictions allows."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import torch

from skgraph_al._parameters import check_count, check_number
from skgraph_al._progress import progress
from skgraph_al.explain._fidelity import Change, divergence, lead_shift
from skgraph_al.explain._gates import LayerGates, expected_l0, is_open, sample_gates, saturation
from skgraph_al.explain._passes import Gate, Pass
from skgraph_al.nn import Adam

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
    verbose: bool | None = None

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
    """The gates and baselines of all layers. Outside training, `shift` is added to each score."""

    shift: torch.Tensor

    def __init__(self, layers: Iterable[LayerGates] = ()) -> None:
        super().__init__(layers)
        self.register_buffer("shift", torch.zeros((), dtype=torch.float32))

    @property
    def baselines(self) -> list[torch.Tensor]:
        """Each layer's stand-in for a dropped message."""
        layers: Any = self
        return [layer.baseline.detach() for layer in layers]

    @torch.no_grad()
    def scores(self, run: Pass) -> list[torch.Tensor]:
        """Return the scores of the messages of `run`, per layer."""
        return [layer(messages) for layer, messages in zip(self, run.layers, strict=True)]

    def opened(self, scores: Sequence[torch.Tensor]) -> list[np.ndarray]:
        """Return which of the messages with these scores are kept."""
        return [is_open(each + self.shift) for each in scores]

    def decide(self, run: Pass) -> tuple[list[np.ndarray], list[torch.Tensor]]:
        """Return which of the messages of `run` are kept, and the baselines, per layer."""
        return self.opened(self.scores(run)), self.baselines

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
    sparsest = Sparsest(gates, run, held_out, settings)

    def check() -> list[Change]:
        sparsest.observe()
        return sparsest.on_held_out

    descend(gates, [run], settings, rng, check)
    # Training ends near the bounds, but on either side. Open gates always meet them.
    for amount in _REOPENING_STEPS:
        if sparsest.observe():
            break
        gates.shift += amount
    sparsest.restore()


def descend(
    gates: Gates,
    batches: Sequence[Pass],
    settings: Settings,
    rng: np.random.Generator,
    check: Callable[[], list[Change]] = list,
) -> None:
    """Train `gates` on `batches` in turn. Every few steps, `check` gives the change elsewhere."""
    multipliers, runs = Multipliers(settings, len(batches[0].logits)), cycle(batches)
    n_joining, n_steps = settings.max_iter // 10, settings.max_iter
    total = (len(gates) - 1) * n_joining + n_steps
    with progress(total=total, verbose=settings.verbose, desc="Fitting gates", unit="step") as bar:
        # Layers join from last to first.
        for first in range(len(gates) - 1, 0, -1):
            stage = Stage(gates, first, rng)
            for _ in range(n_joining):
                stage.step(next(runs), multipliers, settings.learning_rate)
                bar.update()

        stage = Stage(gates, 0, rng)
        elsewhere: list[Change] = []
        for left in range(n_steps, 0, -1):
            rate = settings.learning_rate * min(1, 2 * left / n_steps)
            # The gates fit their own nodes too well, so held-out ones also steer the multipliers.
            multipliers.ascend([stage.step(next(runs), multipliers, rate), *elsewhere])
            if left % _STEPS_PER_CHECK == 0:
                elsewhere = check()
            bar.update()


class Stage:
    """Descent on the Lagrangian for the layers from `first` on, with the earlier ones open."""

    def __init__(self, gates: Gates, first: int, rng: np.random.Generator) -> None:
        self._layers: list[Any] = list(gates)[first:]
        self._first, self._rng = first, rng
        self._parameters: list[torch.Tensor] = [p for g in self._layers for p in g.parameters()]
        self._optimizer = Adam(self._parameters, 0, 0)

    def step(self, run: Pass, multipliers: Multipliers, rate: float) -> Change:
        """Take one step, and return the change under the gates that were drawn for it."""
        pairs = zip(self._layers, run.layers[self._first :], strict=True)
        scores = [layer(messages) for layer, messages in pairs]
        drawn = [
            Gate(sample_gates(each, self._rng), layer.baseline)
            for layer, each in zip(self._layers, scores, strict=True)
        ]
        logits = run([*[None] * self._first, *drawn])
        priced = zip(run.prices[self._first :], scores, strict=True)
        # The share of changed predictions has no gradient, so a smooth cost stands in for it.
        loss = (
            sum(price * (expected_l0(each) + saturation(each)) for price, each in priced)
            + multipliers.values[0] * divergence(run.logits, logits)
            + multipliers.values[1] * lead_shift(run.logits, logits)
        )
        if not loss.isfinite():
            raise ValueError("Training the gates diverged. Lower learning_rate.")
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        self._optimizer.step(gradients, rate)
        return Change.between(run.logits, logits.detach())
