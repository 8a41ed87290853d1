"""Active graph embedding (Cai, Zheng and Chang, 2017)."""

from typing import Any

import numpy as np

from skgraph_al._clusters import k_means, offsets
from skgraph_al._parameters import check_number
from skgraph_al.graph import Graph
from skgraph_al.strategies._base import Picks, Strategy, round_generator
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._greedy import greedy
from skgraph_al.strategies._pagerank import pagerank
from skgraph_al.strategies._uncertainty import entropy

_ROUNDING = 1e-5


def percentiles(values: np.ndarray) -> np.ndarray:
    """Return, for each value, the share of `values` that lie below it.

    Examples
    --------
    >>> percentiles(np.array([7, 3, 7, 9]))
    array([0.25, 0.  , 0.25, 0.75])
    """
    _, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts)[ranks] / len(values)


def age_criteria(graph: Graph, probabilities: np.ndarray) -> np.ndarray:
    """Return each node's percentile in entropy, density and PageRank, with shape (3, n_nodes).

    Density is closeness to a centre when k-means splits `probabilities` into n_classes clusters.
    """
    clusters, centres = k_means(probabilities, probabilities.shape[1])
    from_model = entropy(probabilities), -offsets(probabilities, centres, clusters)
    # Before the first label all nodes tie, and ranks would blow up the rounding errors.
    ranks = [percentiles(each * (np.ptp(each) > _ROUNDING)) for each in from_model]
    centrality = graph.derived("pagerank_percentiles", lambda: percentiles(pagerank(graph)))
    return np.stack([*ranks, centrality])


class AGE(Strategy):
    """Ask about central nodes at first, and later also about uncertain and typical ones.

    The score is (1 − γ) / 2 · (entropy + density) + γ · PageRank, each as a percentile (see
    `age_criteria`). Each pick draws γ from Beta(1, 1.005 − ``decay ** t``), where t counts the
    nodes that have an answer or were picked before it.

    Parameters
    ----------
    decay : float in [0, 1), default=0.995
        Lower moves the mean of γ sooner from 1 to ½. The paper uses 0.9 on Citeseer.
    random_state : int, optional

    Notes
    -----
    The paper picks one node after each epoch of a single training run, and t counts epochs. Here
    the fitted classifier scores a whole batch, without dropout. PageRank counts self-loops.
    """

    def __init__(self, decay: float = 0.995, random_state: Any = None) -> None:
        self.decay = decay
        self.random_state = random_state

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        check_number("decay", self.decay, below=1)
        criteria = age_criteria(belief.influence.graph, belief.probabilities)[:, nodes]
        from_model, centrality = criteria[:2].mean(axis=0), criteria[2]
        times = len(belief.targets.nodes) + np.arange(n_instances)
        gammas = round_generator(self.random_state, belief).beta(1, 1.005 - self.decay**times)

        def rescore(picks: list[int]) -> np.ndarray:
            return (1 - gammas[len(picks)]) * from_model + gammas[len(picks)] * centrality

        return greedy(rescore, n_instances)
