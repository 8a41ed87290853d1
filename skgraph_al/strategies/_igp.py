"""Information gain propagation (Zhang et al., ICLR 2022)."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al._parameters import check_choice, check_count
from skgraph_al.graph import Influence
from skgraph_al.labels import restrict
from skgraph_al.strategies._base import Picks, Strategy, highest, round_generator
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._greedy import greedy
from skgraph_al.strategies._starvation import answer_counts
from skgraph_al.strategies._uncertainty import entropy, uncertainty

# Numbers held at once while scoring; two-hop fields of hubs can cover the whole graph.
_CHUNK_SIZE = 2**21
# A node that takes a sixth of its representation from settled nodes is 1 / e as worth reaching.
_COVERAGE = 6
# Open nodes per asked node, above which a pool counts as large.
_LARGE_POOL = 20


def propagated_gain(
    reach: sp.csr_array, propagated: np.ndarray, labels: np.ndarray, beliefs: np.ndarray
) -> np.ndarray:
    """Return the paper's score: the expected drop in the entropy of all propagated labels, in bits.

    Parameters
    ----------
    reach : CSR array of shape (n_scored, n_nodes)
        `Influence.reach` of the nodes to score.
    propagated : ndarray of shape (n_nodes, n_classes)
        Z = M Y, where Y holds every node's label row, uniform if it has none.
    labels, beliefs : ndarray of shape (n_scored, n_classes)
        The scored nodes' rows of Y, and their probabilities. The question is about the highest.

    Examples
    --------
    >>> from skgraph_al.graph import read_graph
    >>> path = Influence(read_graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]]), n_hops=2)
    >>> Y = np.array([[1, 0, 0], [1 / 3] * 3, [1 / 3] * 3])
    >>> belief = np.array([[0.2, 0.5, 0.3]])
    >>> propagated_gain(path.reach(np.array([2])), path.spread(Y), Y[2:], belief).round(4)
    array([0.1791])
    """
    is_asked = beliefs.argmax(axis=1)[:, None] == np.arange(beliefs.shape[1])
    yes = beliefs[is_asked]
    source = np.repeat(np.arange(len(beliefs)), np.diff(reach.indptr))
    before = propagated[reach.indices]
    gains = entropy(before)
    for chance, row in ((yes, is_asked), (1 - yes, restrict(beliefs, ~is_asked))):
        after = before + reach.data[:, None] * (row - labels)[source]
        gains -= chance[source] * entropy(np.maximum(after, 0))
    return np.bincount(source, gains, minlength=len(beliefs))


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
        already sure, so it buys confirmations and learns less. Its cost grows with each node's
        reach, so give it `n_hops=2` under a model that uses PageRank.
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
        rescue = self.rescue_starved
        return (belief.question_probabilities if rescue else belief.probabilities)[nodes]

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        check_choice("variant", self.variant, _VARIANTS)
        influence = belief.influence
        if self.n_hops is not None:
            check_count("n_hops", self.n_hops, minimum=0)
            influence = Influence(influence.graph, self.n_hops)
        window = np.arange(len(nodes))
        if self.max_candidates is not None:
            check_count("max_candidates", self.max_candidates)
            size = max(self.max_candidates, n_instances)
            window = highest(influence.graph.degrees[nodes], size)[0]

        nodes = nodes[window]
        gain = _VARIANTS[self.variant](
            belief, influence, nodes, self.class_preferences(belief, nodes)
        )
        jitter = _jitter(belief, nodes, n_instances) if self.variant == "coverage" else 1.0

        def rescore(picks: list[int]) -> np.ndarray:
            if picks:
                gain.assume_asked(picks[-1])
            return gain.scores * jitter

        chosen, scores = greedy(rescore, n_instances)
        return window[chosen], scores


def igp_sampling(learner: Any, X_pool: Any, n_instances: int = 1, **options: Any) -> Picks:
    """`IGP` as a plain modAL query strategy; `options` are its parameters."""
    return IGP(**options)(learner, X_pool, n_instances)


class _CoverageGain:
    def __init__(
        self, belief: Belief, influence: Influence, nodes: np.ndarray, beliefs: np.ndarray
    ) -> None:
        self._influence, self._nodes, self._beliefs = influence, nodes, beliefs
        self._gains = uncertainty(beliefs * belief.is_askable[nodes], "answer_entropy")
        self._covered = influence.spread((~belief.is_open).astype(np.float32))
        self._effort = np.add(*answer_counts(belief.targets)) + 1.0

    @property
    def scores(self) -> np.ndarray:
        unknown = np.exp(-_COVERAGE * self._covered)
        need = self._beliefs @ (self._effort.mean() / self._effort)
        return self._gains * np.sqrt(need) * self._influence.collect(unknown)[self._nodes]

    def assume_asked(self, pick: int) -> None:
        reach = self._influence.reach(self._nodes[[pick]])
        self._covered[reach.indices] += reach.data
        self._effort[self._beliefs[pick].argmax()] += 1


def _jitter(belief: Belief, nodes: np.ndarray, n_instances: int) -> np.ndarray:
    """Return factors that turn the best of a large pool into a sample of its good nodes.

    The very top of a large pool is a few untypical hubs. At the power ½, nodes are drawn in
    proportion to their squared score; the power falls to 0 as the pool gets asked about.
    """
    asked = belief.targets.nodes
    power = 0.5 * max(1 - _LARGE_POOL * (len(asked) + n_instances) / len(nodes), 0)
    # Seeded by the answers, so the same state always gets the same questions.
    rng = round_generator(int(asked.sum()), belief)
    return rng.exponential(size=len(belief.is_open))[nodes] ** -power


class _PublishedGain:
    def __init__(
        self, belief: Belief, influence: Influence, nodes: np.ndarray, beliefs: np.ndarray
    ) -> None:
        self._influence, self._nodes, self._beliefs = influence, nodes, beliefs
        labels = np.full(belief.candidates.shape, 1 / len(belief.classes))
        labels[belief.targets.nodes] = belief.targets.distributions
        self._labels, self._propagated = labels[nodes], influence.spread(labels)
        self.scores = self._score(np.arange(len(nodes)))

    def assume_asked(self, pick: int) -> None:
        reach = self._influence.reach(self._nodes[[pick]])
        rows = self._propagated[reach.indices]
        rows += np.outer(reach.data, self._beliefs[pick] - self._labels[pick])
        self._propagated[reach.indices] = np.maximum(rows, 0)
        self._labels[pick] = self._beliefs[pick]
        overlapping = np.flatnonzero(self._influence.collect(reach.toarray()[0])[self._nodes])
        self.scores[overlapping] = self._score(overlapping)

    def _score(self, picks: np.ndarray) -> np.ndarray:
        scores = []
        entries = _CHUNK_SIZE // self._labels.shape[1]
        for reach in self._influence.reach_in_chunks(self._nodes[picks], entries):
            part, picks = np.split(picks, [reach.shape[0]])
            labels, beliefs = self._labels[part], self._beliefs[part]
            scores.append(propagated_gain(reach, self._propagated, labels, beliefs))
        return np.concatenate(scores)


_VARIANTS: dict[str, type[_CoverageGain | _PublishedGain]] = {
    "coverage": _CoverageGain,
    "published": _PublishedGain,
}
