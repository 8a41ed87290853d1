"""IGP's published score: the expected drop in the entropy of the propagated labels."""

import numpy as np
import scipy.sparse as sp

from skgraph_al._memory import require_memory, row_blocks
from skgraph_al.graph import Influence
from skgraph_al.labels import restrict
from skgraph_al.strategies._base import Picks, highest
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._greedy import greedy
from skgraph_al.strategies._uncertainty import entropy

# Numbers held at once while scoring; two-hop fields of hubs can cover the whole graph.
_CHUNK_SIZE = 2**21
# The most (reached node, class) pairs for which the whole pool is scored exactly.
_EXACT_WORK = 2**23
_N_PROBES = 64
# The most nodes that are scored again for one pick from a shortlist.
_RESCORES = 8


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
    source = np.repeat(np.arange(len(beliefs)), np.diff(reach.indptr))
    before = propagated[reach.indices].astype(np.float64)
    gains = entropy(before)
    for chance, row in _outcomes(beliefs):
        after = before + reach.data[:, None] * (row - labels)[source]
        gains -= chance[source] * entropy(np.maximum(after, 0))
    return np.bincount(source, gains, minlength=len(beliefs))


def choose_by_published_gain(
    belief: Belief, influence: Influence, nodes: np.ndarray, beliefs: np.ndarray, n_instances: int
) -> Picks:
    """Return the greedy batch: exact, or from a shortlist if the pool's reach is too large.

    Exact scores of a whole pool cost as much as P², which one hub makes quadratic. The scores that
    are returned are exact either way.
    """
    gain = _PublishedGain(belief, influence, nodes, beliefs)
    work = influence.reach_sizes(nodes) * beliefs.shape[1]
    if work.sum() <= _EXACT_WORK:
        scores = gain.exact(np.arange(len(nodes)))

        def rescore(picks: list[int]) -> np.ndarray:
            if picks:
                changed = np.flatnonzero(influence.collect(gain.assume_asked(picks[-1]))[nodes])
                scores[changed] = gain.exact(changed)
            return scores

        return greedy(rescore, n_instances)

    order = highest(gain.estimates(), len(nodes))[0]
    shortlist = order[: max(2 * n_instances, np.searchsorted(work[order].cumsum(), _EXACT_WORK))]
    chosen, scores = _choose_lazily(gain, shortlist, n_instances)
    return shortlist[chosen], scores


class _PublishedGain:
    def __init__(
        self, belief: Belief, influence: Influence, nodes: np.ndarray, beliefs: np.ndarray
    ) -> None:
        self._influence, self._nodes, self._beliefs = influence, nodes, beliefs
        n_nodes, n_classes = belief.candidates.shape
        require_memory(4 * n_nodes * (5 * n_classes + 2 * _N_PROBES), 'IGP("published")')
        labels = np.full((n_nodes, n_classes), 1 / n_classes, dtype=np.float32)
        labels[belief.targets.nodes] = belief.targets.distributions
        self._labels, self._propagated = labels[nodes], influence.spread(labels)

    def exact(self, picks: np.ndarray) -> np.ndarray:
        """Return the scores of some of the nodes."""
        scores = []
        entries = _CHUNK_SIZE // self._labels.shape[1]
        for reach in self._influence.reach_in_chunks(self._nodes[picks], entries):
            part, picks = np.split(picks, [reach.shape[0]])
            labels, beliefs = self._labels[part], self._beliefs[part]
            scores.append(propagated_gain(reach, self._propagated, labels, beliefs))
        return np.concatenate(scores)

    def estimates(self) -> np.ndarray:
        """Return every node's score to second order in M, in nats, from two passes over the graph.

        The first order is exact. The second needs Σ_j M_jv², which random signs estimate.
        """
        slopes = self._influence.collect(np.log(np.maximum(self._propagated, 1e-6)))
        rng, shape = np.random.default_rng(0), (len(slopes), _N_PROBES)
        echoes = self._influence.collect(1 - 2 * rng.integers(2, size=shape, dtype=np.int8))
        squares = np.einsum("ij,ij->i", echoes, echoes) / _N_PROBES
        estimates = np.empty(len(self._nodes))
        for rows in row_blocks(*self._labels.shape):
            nodes, labels, beliefs = self._nodes[rows], self._labels[rows], self._beliefs[rows]
            moves = sum(p * ((row - labels) ** 2).sum(axis=1) for p, row in _outcomes(beliefs))
            estimates[rows] = np.einsum("ij,ij->i", slopes[nodes], beliefs - labels)
            estimates[rows] += squares[nodes] * moves * labels.shape[1] / 2
        return estimates

    def assume_asked(self, pick: int) -> np.ndarray:
        """Give a node its belief as its label, and return its column of M."""
        (reach,) = self._influence.dense_reach(self._nodes[[pick]])
        reached = np.flatnonzero(reach)
        change = np.outer(reach[reached], self._beliefs[pick] - self._labels[pick])
        self._propagated[reached] = np.maximum(self._propagated[reached] + change, 0)
        self._labels[pick] = self._beliefs[pick]
        return reach


def _choose_lazily(gain: _PublishedGain, shortlist: np.ndarray, n_instances: int) -> Picks:
    """Before each pick, score the leader again until one that is up to date leads."""
    latest = gain.exact(shortlist)

    def rescore(picks: list[int]) -> np.ndarray:
        if not picks:
            return latest
        gain.assume_asked(shortlist[picks[-1]])
        latest[picks[-1]] = -np.inf
        fresh = np.full(len(latest), -np.inf)
        for _ in range(_RESCORES):
            if np.isfinite(fresh[leader := latest.argmax()]):
                break
            (latest[leader],) = (fresh[leader],) = gain.exact(shortlist[[leader]])
        return fresh

    return greedy(rescore, n_instances)


def _outcomes(beliefs: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the chance and the label rows of a "yes" to the likeliest class, and of a "no"."""
    is_asked = beliefs.argmax(axis=1)[:, None] == np.arange(beliefs.shape[1])
    yes = beliefs[is_asked]
    return [(yes, is_asked), (1 - yes, restrict(beliefs, ~is_asked))]
