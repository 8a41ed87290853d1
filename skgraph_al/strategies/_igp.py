"""Information gain propagation (Zhang et al., ICLR 2022)."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al._parameters import check_choice, check_count
from skgraph_al.graph import Influence
from skgraph_al.labels import restrict
from skgraph_al.strategies._base import Picks, Strategy, highest
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._uncertainty import entropy, uncertainty

# Numbers held at once while scoring; two-hop fields of hubs can cover the whole graph.
_CHUNK_SIZE = 2**21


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
    """DOC"""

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
        chosen: list[int] = []
        scores = []
        for _ in range(n_instances):
            if chosen:
                gain.assume_asked(chosen[-1])
            current = gain.scores.copy()
            current[chosen] = -np.inf
            chosen.append(int(current.argmax()))
            scores.append(current[chosen[-1]])
        return window[chosen], np.array(scores)


def igp_sampling(learner: Any, X_pool: Any, n_instances: int = 1, **options: Any) -> Picks:
    """`IGP` as a plain modAL query strategy; `options` are its parameters."""
    return IGP(**options)(learner, X_pool, n_instances)


class _CoverageGain:
    def __init__(
        self, belief: Belief, influence: Influence, nodes: np.ndarray, beliefs: np.ndarray
    ) -> None:
        self._influence, self._nodes = influence, nodes
        self._gains = uncertainty(beliefs, "answer_entropy")
        self._covered = influence.spread((~belief.is_open).astype(np.float32))

    @property
    def scores(self) -> np.ndarray:
        return self._gains * self._influence.collect(np.exp(-6 * self._covered))[self._nodes]

    def assume_asked(self, pick: int) -> None:
        reach = self._influence.reach(self._nodes[[pick]])
        self._covered[reach.indices] += reach.data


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
