"""Active learning for graph convolutional networks (Zhang et al., SIGMOD 2021)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from skgraph_al._clusters import group_means, nearest, offsets, squared_lengths
from skgraph_al._memory import require_memory
from skgraph_al._parameters import check_count
from skgraph_al._progress import progress
from skgraph_al.strategies._base import Picks, Strategy
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._coverage import Coverage
from skgraph_al.strategies._geometry import Geometry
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
        history = History(belief, f"ALG({self.n_rounds})", length=self.n_rounds)
        require_memory(
            4 * belief.candidates.size * (self.n_rounds + 3 - len(history.notes)),
            f"Keeping the predictions of {self.n_rounds} rounds",
            "Lower n_rounds.",
        )
        targets, committee = belief.targets, []
        labelled = targets.nodes[targets.is_hard]
        labels = targets.candidates[targets.is_hard].argmax(axis=1)
        clusters, values = representativeness(
            Geometry.of(belief).smoothed, labelled, labels, len(belief.classes)
        )
        predicted = clusters
        if len(targets.nodes):
            committee = [*history.notes, self._new_member(belief, history.notes)]
            votes = sum(each.n_answers * each.probabilities for each in committee)
            predicted = np.argmax(votes * belief.candidates, axis=1)
            informativeness = _scale_within(committee[-1].disagreement, predicted)
            values = committee[-1].alpha * values + (1 - committee[-1].alpha) * informativeness

        coverage = Coverage(belief.influence.graph, nodes, values)
        coverage.cover(np.flatnonzero(~belief.is_open))
        predicted, counts = predicted[nodes], np.bincount(labels, minlength=len(belief.classes))
        picks, n_free = [], np.bincount(predicted, minlength=len(counts))
        for _ in progress(range(n_instances), desc="Choosing", unit="node"):
            neediest = np.where(n_free > 0, counts, np.inf).argmin()
            counts[neediest] += 1
            n_free[neediest] -= 1
            picks.append(coverage.pick(predicted == neediest))
        # Last, so that an interrupted query leaves no trace.
        if committee:
            history.record(committee[-1])
        chosen, gains = zip(*picks, strict=True)
        return np.array(chosen), np.array(gains)

    def _new_member(self, belief: Belief, earlier: list[_Member]) -> _Member:
        """Return the present model, as it joins those of the earlier rounds."""
        number = earlier[-1].round + 1 if earlier else 0
        alpha = float(np.cos(np.pi / 2 * min(number, self.n_rounds - 1) / self.n_rounds))
        now = belief.probabilities.astype(np.float32)
        disagreement = earlier[-1].disagreement.copy() if earlier else np.zeros_like(now[:, 0])
        for each in earlier:
            disagreement += alpha * each.alpha * np.sqrt(squared_lengths(now - each.probabilities))
        return _Member(number, alpha, len(belief.targets.nodes), now, disagreement)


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
        clusters = nearest(points, centres)
        clusters[labelled] = labels
        centres = group_means(points, clusters, centres)
    return clusters, _scale_within(-offsets(points, centres, clusters), clusters)


def _scale_within(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return `values` scaled to run from 0 to 1 in each group; 0 where they are all equal."""
    by_group = pd.Series(values, dtype=np.float64).groupby(groups)
    least, most = (by_group.transform(each).to_numpy() for each in ("min", "max"))
    return (values - least) / np.where(most > least, most - least, 1)
