"""Information gain propagation (Zhang et al., ICLR 2022)."""

from typing import Any

import numpy as np

from skgraph_al._parameters import check_choice, check_count
from skgraph_al.graph import Influence
from skgraph_al.strategies._base import Picks, Strategy, highest
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._coverage_gain import choose_by_coverage
from skgraph_al.strategies._published_gain import choose_by_published_gain

_VARIANTS = {"coverage": choose_by_coverage, "published": choose_by_published_gain}


class IGP(Strategy):
    """Ask the yes/no questions whose information gain reaches furthest through the graph.

    With q the chance of a "yes", H₂ the binary entropy and M the influence magnitude, the default
    score of node v is H₂(q) · √need · Σ_j M_jv exp(−6 Σ_{u settled} M_ju). The sum is the part of
    v's reach that no settled node covers, and `need` is above 1 for a node whose likely classes
    have had few questions. A batch is greedy: each pick counts as settled for the next.

    Parameters
    ----------
    variant : {"coverage", "published"}, default="coverage"
        "published" is the paper's score, `propagated_gain`. It is highest where the model is
        already sure, so it buys confirmations and learns less. Where the pool's reach is too large
        to score, a second-order estimate makes a shortlist, and that is scored exactly.
    n_hops : int, optional
        Use M = P^n_hops. By default the classifier's own depth or operator.
    max_candidates : int, optional
        Score only this many unsettled nodes, those of highest degree. The paper uses 100.
    rescue_starved : bool, default=True
        Scale up the probabilities of classes that are rarely predicted. Without it, a class with
        no "yes" is never asked about.

    Examples
    --------
    >>> from skgraph_al import GCNClassifier
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> gcn = GCNClassifier(graph.adjacency, graph.features, classes=graph.classes)
    >>> positions, scores = IGP()(gcn, graph.nodes, n_instances=5)
    >>> len(set(positions))
    5
    """

    def __init__(
        self,
        variant: str = "coverage",
        n_hops: int | None = None,
        max_candidates: int | None = None,
        rescue_starved: bool = True,
    ) -> None:
        self.variant = variant
        self.n_hops = n_hops
        self.max_candidates = max_candidates
        self.rescue_starved = rescue_starved

    def class_preferences(self, belief: Belief, nodes: np.ndarray) -> np.ndarray:
        """Return the probabilities that the score is computed from."""
        if self.rescue_starved:
            return belief.question_probabilities(nodes)
        return belief.probabilities[nodes]

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        check_choice("variant", self.variant, _VARIANTS)
        influence = belief.influence
        if self.n_hops is not None:
            check_count("n_hops", self.n_hops, minimum=0)
            influence = Influence(influence.graph, self.n_hops, device=influence.device)
        window = np.arange(len(nodes))
        if self.max_candidates is not None:
            check_count("max_candidates", self.max_candidates)
            size = max(self.max_candidates, n_instances)
            window = highest(influence.graph.degrees[nodes], size)[0]

        nodes = nodes[window]
        beliefs = self.class_preferences(belief, nodes)
        chosen, scores = _VARIANTS[self.variant](belief, influence, nodes, beliefs, n_instances)
        return window[chosen], scores


def igp_sampling(learner: Any, X_pool: Any, n_instances: int = 1, **options: Any) -> Picks:
    """`IGP` as a plain modAL query strategy; `options` are its parameters."""
    return IGP(**options)(learner, X_pool, n_instances)
