"""Active learning for graph convolutional networks (Zhang et al., SIGMOD 2021)."""

from typing import NamedTuple

import numpy as np

from skgraph_al._parameters import check_count
from skgraph_al.strategies._base import Picks, Strategy
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._coverage import Coverage
from skgraph_al.strategies._geometry import Geometry, distances, group_means
from skgraph_al.strategies._history import History

_N_ITERATIONS = 10


class _Member(NamedTuple):
    """One round's model. `disagreement` is that of the whole committee up to this round."""

    round: int
    alpha: float
    n_answers: int
    probabilities: np.ndarray
    disagreement: np.ndarray


class ALG(Strategy):
    """Cover the graph's valuable nodes: typical ones at first, later those that keep changing.

    In round t a node's value is α_t · representativeness + (1 − α_t) · informativeness, with
    α_t = cos(πt / 2T). The first is its closeness to the centre of its cluster of Â²X. The second
    is Σ α_s α_t ‖p_s − p_t‖ over pairs of rounds' predictions. Each pick comes from the predicted
    class with the fewest labels, and its score is the value within two hops of it that no settled
    node covers.

    Earlier rounds' predictions are kept with the classifier: they are pickled with it, and dropped
    in a clone or a new run.

    Parameters
    ----------
    n_rounds : int, default=19
        T, the number of batches expected. After it, α stays at its last value and each model is
        compared with the T before it.

    Notes
    -----
    The paper weights each round's vote on the predicted class by its validation accuracy; here the
    weight is the number of answers that it had. The learner's classifier stands in for the paper's
    proxy network. X is cut to 128 directions, and among large hubs the greedy search has a work
    limit.
    """

    def __init__(self, n_rounds: int = 19) -> None:
        self.n_rounds = n_rounds

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        check_count("n_rounds", self.n_rounds)
        targets = belief.targets
        labelled = targets.nodes[targets.is_hard]
        labels = targets.candidates[targets.is_hard].argmax(axis=1)
        clusters, values = representativeness(
            Geometry.of(belief).smoothed, labelled, labels, len(belief.classes)
        )
        predicted = clusters
        if len(targets.nodes):
            committee = self._join_committee(belief)
            votes = sum(each.n_answers * each.probabilities for each in committee)
            predicted = np.argmax(votes * belief.candidates, axis=1)
            informativeness = _scale_within(committee[-1].disagreement, predicted)
            values = committee[-1].alpha * values + (1 - committee[-1].alpha) * informativeness

        coverage = Coverage(belief.influence.graph, nodes, values)
        coverage.cover(np.flatnonzero(~belief.is_open))
        predicted, counts = predicted[nodes], np.bincount(labels, minlength=len(belief.classes))
        picks = []
        for _ in range(n_instances):
            on_offer = np.unique(predicted[coverage.is_free])
            neediest = on_offer[counts[on_offer].argmin()]
            counts[neediest] += 1
            picks.append(coverage.pick(predicted == neediest))
        chosen, gains = zip(*picks, strict=True)
        return np.array(chosen), np.array(gains)

    def _join_committee(self, belief: Belief) -> list[_Member]:
        """Add the present model to the earlier rounds', and return them all."""
        history = History(belief, f"ALG({self.n_rounds})", length=self.n_rounds)
        earlier: list[_Member] = history.notes
        number = earlier[-1].round + 1 if earlier else 0
        alpha = float(np.cos(np.pi / 2 * min(number, self.n_rounds - 1) / self.n_rounds))
        now = belief.probabilities.astype(np.float32)
        disagreement = earlier[-1].disagreement.copy() if earlier else np.zeros_like(now[:, 0])
        for each in earlier:
            disagreement += alpha * each.alpha * np.linalg.norm(now - each.probabilities, axis=1)
        member = _Member(number, alpha, len(belief.targets.nodes), now, disagreement)
        history.record(member)
        return [*earlier, member]


def representativeness(
    points: np.ndarray, labelled: np.ndarray, labels: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's cluster, and its closeness to the centre from 0 to 1 in that cluster.

    This is k-means with the `labelled` points pinned to the clusters in `labels`.

    Examples
    --------
    >>> points = np.array([[0.0], [2.0], [4.0], [20.0]])
    >>> representativeness(points, np.array([0, 3]), np.array([1, 0]), n_classes=2)
    (array([1, 1, 1, 0]), array([0., 1., 0., 0.]))
    """
    # A class with no label starts at any point. A fixed seed keeps queries repeatable.
    anywhere = np.random.default_rng(0).choice(len(points), n_classes, len(points) < n_classes)
    centres = group_means(points[labelled], labels, points[anywhere])
    for _ in range(_N_ITERATIONS):
        clusters = distances(points, centres).argmin(axis=1)
        clusters[labelled] = labels
        centres = group_means(points, clusters, centres)
    return clusters, _scale_within(-np.linalg.norm(points - centres[clusters], axis=1), clusters)


def _scale_within(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    scaled = np.zeros(len(values))
    for group in np.unique(groups):
        members = values[groups == group]
        scaled[groups == group] = (members - members.min()) / (np.ptp(members) or 1)
    return scaled
