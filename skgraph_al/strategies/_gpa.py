"""A graph policy network for transferable active learning (Hu et al., NeurIPS 2020)."""

from collections.abc import Iterable
from functools import cache
from typing import Any, Self

import numpy as np

from skgraph_al._memory import require_memory
from skgraph_al._parameters import check_count, check_number, make_generator
from skgraph_al.datasets import GraphDataset, make_graph
from skgraph_al.strategies._base import Picks, Strategy
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._gpa_policy import RunningScores, node_states
from skgraph_al.strategies._greedy import greedy


class GPA(Strategy):
    """Ask where a policy, learnt on other graphs whose labels are all known, says to.

    The policy is a small graph network over each node's entropy, degree, divergence from its
    neighbours and whether it is settled. In a batch, each pick counts as settled for the next.

    Without `fit` it uses a policy trained on generated graphs, which takes about a second, once per
    process. The parameters apply to `fit` only. Unlike other fitted state in scikit-learn, the
    policy survives `clone`: it does not come from the graph that is being labelled.

    Parameters
    ----------
    n_updates : int, default=60
        REINFORCE steps. The source graphs take turns.
    n_episodes : int, default=10
        Simulated runs per step, each of 5 labels per class.
    learning_rate : float, default=0.02
    random_state : int, optional

    Attributes
    ----------
    policy_ : list of ndarray
        The layers' weights and biases.
    reward_curve_ : ndarray of shape (n_updates,)
        The mean final accuracy of each step's runs.

    Notes
    -----
    The paper trains for far longer, with a GCN in each run; here it is softmax regression on Â²X.
    A run's reward is its accuracy on all of the source's labels, compared with that of the runs
    beside it and not with a running average.

    Examples
    --------
    >>> sources = [make_graph(100, 3, random_state=seed) for seed in range(2)]
    >>> GPA(n_updates=4, random_state=0).fit(sources).reward_curve_.shape
    (4,)
    """

    def __init__(
        self,
        n_updates: int = 60,
        n_episodes: int = 10,
        learning_rate: float = 0.02,
        random_state: Any = None,
    ) -> None:
        self.n_updates = n_updates
        self.n_episodes = n_episodes
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, graphs: GraphDataset | Iterable[GraphDataset]) -> Self:
        """Learn the policy on labelled source graphs, which may differ in features and classes.

        All their labels are read, so the graph to be labelled must not be among them.
        """
        # Only training needs torch, which takes seconds to import.
        from skgraph_al.strategies._gpa_training import train_policy

        check_count("n_updates", self.n_updates)
        check_count("n_episodes", self.n_episodes, minimum=2)
        check_number("learning_rate", self.learning_rate, positive=True)
        sources = list(graphs) if isinstance(graphs, Iterable) else [graphs]
        if not sources or not all(isinstance(source, GraphDataset) for source in sources):
            raise ValueError("GPA learns from source graphs: pass one GraphDataset or several.")
        for source in sources:
            if len(source.classes) < 2:
                raise ValueError(f"The source {source.name!r} needs labels of two classes or more.")
        rng = make_generator(self.random_state)
        self.policy_, self.reward_curve_ = train_policy(
            sources, self.n_updates, self.n_episodes, self.learning_rate, rng
        )
        return self

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        policy = self.policy_ if hasattr(self, "policy_") else _default_policy()
        graph = belief.influence.graph
        require_memory(12 * belief.candidates.size, "Comparing each node with its neighbours")
        states = node_states(graph, belief.probabilities[:, None], ~belief.is_open[:, None])
        running = RunningScores(policy, graph, states[:, 0])

        def rescore(picks: list[int]) -> np.ndarray:
            if picks:
                running.settle(nodes[picks[-1]])
            return running.scores[nodes]

        return greedy(rescore, n_instances)

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if hasattr(self, "policy_"):
            twin.policy_, twin.reward_curve_ = self.policy_, self.reward_curve_
        return twin


@cache
def _default_policy() -> list[np.ndarray]:
    # Sparse graphs with a few hubs, as most real ones are.
    sources = [
        make_graph(200, n_classes, mean_degree=4, degree_exponent=2.5, random_state=n_classes)
        for n_classes in (3, 4, 5)
    ]
    return GPA(random_state=0).fit(sources).policy_
