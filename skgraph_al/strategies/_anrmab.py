"""A multi-armed bandit over AGE's criteria (Gao et al., IJCAI 2018)."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from skgraph_al._parameters import check_count
from skgraph_al.strategies._age import age_criteria
from skgraph_al.strategies._base import Picks, Strategy, highest, round_generator
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._history import History

_N_ARMS = 3
_SHARPNESS = 20
_FAILURE_CHANCE = 0.1


class _Bandit(NamedTuple):
    """The state of EXP4.P. Weights are logarithms, because they only ever grow."""

    budget: int
    first_pool_size: int
    log_weights: np.ndarray
    reward: float = 0.0

    @property
    def least_share(self) -> float:
        # The paper's value is above a third for a budget of three or less.
        return min(np.sqrt(np.log(_N_ARMS) / (_N_ARMS * self.budget)), 1 / _N_ARMS)

    @property
    def shares(self) -> np.ndarray:
        return (1 - _N_ARMS * self.least_share) * softmax(self.log_weights) + self.least_share

    def rewarded(self, hit: bool, advice: np.ndarray, chance: float, pool_size: int) -> "_Bandit":
        reward = self.reward + hit / (chance * pool_size * self.budget)
        bonus = np.sqrt(np.log(self.first_pool_size / _FAILURE_CHANCE) / (_N_ARMS * self.budget))
        step = self.least_share / 2 * (reward * advice / chance + bonus / self.shares)
        return self._replace(log_weights=self.log_weights + step, reward=reward)


class _Batch(NamedTuple):
    """A bandit, and the picks that it has not been rewarded for."""

    bandit: _Bandit
    nodes: np.ndarray
    n_candidates: np.ndarray
    advice: np.ndarray
    pool_size: int


class ANRMAB(Strategy):
    """Draw nodes from a mix of AGE's three criteria that a bandit adjusts as answers arrive.

    Each criterion advises softmax(20 · percentile) over the pool. An EXP4.P bandit mixes the three,
    and a node's score is its chance in that mix. A pick is rewarded if the refitted classifier
    agrees with its answer. The bandit's state is kept with the classifier: it is pickled with it,
    and starts again in a clone or a new run.

    Parameters
    ----------
    budget : int, optional
        The number of picks expected, which sets the bandit's rate. By default 20 × n_classes.
    random_state : int, optional

    Notes
    -----
    The formulas follow the version that GPA's authors published. That draws one node per training
    epoch; here a batch is drawn without replacement, and rewarded at the next query. After a "no",
    agreeing means predicting any class that is left.
    """

    def __init__(self, budget: int | None = None, random_state: Any = None) -> None:
        self.budget = budget
        self.random_state = random_state

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        budget = 20 * len(belief.classes) if self.budget is None else self.budget
        check_count("budget", budget)
        history = History(belief, f"ANRMAB({budget})", length=1)
        if history.notes:
            bandit = _reward(history.notes[-1], belief)
        else:
            bandit = _Bandit(budget, len(nodes), np.zeros(_N_ARMS))

        criteria = age_criteria(belief.influence.graph, belief.probabilities)[:, nodes]
        advice = softmax(_SHARPNESS * criteria, axis=1)
        chances = bandit.shares @ advice
        # The highest of log-chance plus Gumbel noise are a sample without replacement.
        noise = round_generator(self.random_state, belief).gumbel(size=len(nodes))
        chosen = highest(np.log(chances) + noise, n_instances)[0]

        n_candidates = belief.candidates[nodes[chosen]].sum(axis=1)
        history.record(_Batch(bandit, nodes[chosen], n_candidates, advice.T[chosen], len(nodes)))
        return chosen, chances[chosen]


def _reward(batch: _Batch, belief: Belief) -> _Bandit:
    """Return the bandit after a step for each pick of `batch` that got an answer."""
    bandit, candidates = batch.bandit, belief.candidates[batch.nodes]
    # The model's own output: the belief has the answers applied, so it would always agree.
    predicted = belief.model_probabilities(batch.nodes).argmax(axis=1)
    chances = batch.advice @ bandit.shares
    for pick in np.flatnonzero(candidates.sum(axis=1) < batch.n_candidates):
        hit = candidates[pick, predicted[pick]]
        bandit = bandit.rewarded(hit, batch.advice[pick], chances[pick], batch.pool_size)
    return bandit
