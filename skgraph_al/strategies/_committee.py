"""Ask where several models disagree."""

from typing import Any

import numpy as np
from scipy.special import rel_entr
from sklearn.base import clone

from skgraph_al._memory import row_blocks
from skgraph_al._parameters import check_choice, check_count
from skgraph_al._progress import progress
from skgraph_al.labels import restrict
from skgraph_al.strategies._base import Picks, Strategy, highest, round_generator
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._uncertainty import entropy

_MEASURES = ("vote_entropy", "consensus_entropy", "kl")


def disagreement(probabilities: np.ndarray, measure: str = "vote_entropy") -> np.ndarray:
    """Return the disagreement per node, in bits, from shape (n_members, n_nodes, n_classes).

    Examples
    --------
    >>> disagreement(np.array([[[0.9, 0.1]], [[0.4, 0.6]]]), "vote_entropy")
    array([1.])
    """
    check_choice("measure", measure, _MEASURES)
    if measure == "vote_entropy":
        votes = probabilities.argmax(axis=2)[..., None] == np.arange(probabilities.shape[2])
        return entropy(votes.mean(axis=0))
    consensus = probabilities.mean(axis=0)
    if measure == "consensus_entropy":
        return entropy(consensus)
    return rel_entr(probabilities, consensus).sum(axis=2).max(axis=0) / np.log(2)


class QueryByCommittee(Strategy):
    """Ask about the nodes on which a committee disagrees most.

    A modAL `Committee` brings its members. For a single learner, each query trains `n_members`
    copies of its classifier, each with its own seed and its own random weights on the labels (a
    Bayesian bootstrap, which never drops a class's only example).

    Parameters
    ----------
    measure : {"vote_entropy", "consensus_entropy", "kl"}, default="vote_entropy"
        The entropy of the members' votes, the entropy of their mean probabilities, or the
        largest divergence of a member from that mean.
    n_members : int, default=5
    random_state : int, optional
        Seeds the members and breaks ties.
    """

    def __init__(
        self, measure: str = "vote_entropy", n_members: int = 5, random_state: Any = None
    ) -> None:
        self.measure = measure
        self.n_members = n_members
        self.random_state = random_state

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        check_choice("measure", self.measure, _MEASURES)
        check_count("n_members", self.n_members, minimum=2)
        rng = round_generator(self.random_state, belief)
        if len(belief.targets.nodes) == 0:
            return highest(np.zeros(len(nodes)), n_instances, rng)
        members = [each for each in belief.estimators if hasattr(each, "targets_")]
        if len(members) < 2:
            turns = progress(range(self.n_members), desc="Training the committee")
            members = [_train_member(belief, rng) for _ in turns]
        scores = np.empty(len(nodes))
        for rows in row_blocks(len(nodes), len(members) * len(belief.classes)):
            part, candidates = nodes[rows], belief.candidates[nodes[rows]]
            opinions = [restrict(each.label_distributions_[part], candidates) for each in members]
            scores[rows] = disagreement(np.stack(opinions), self.measure)
        return highest(scores, n_instances, rng)


def qbc_sampling(learner: Any, X_pool: Any, n_instances: int = 1, **options: Any) -> Picks:
    """`QueryByCommittee` as a plain modAL query strategy; `options` are its parameters."""
    return QueryByCommittee(**options)(learner, X_pool, n_instances)


def _train_member(belief: Belief, rng: np.random.Generator) -> Any:
    member = clone(belief.estimators[0]).set_params(classes=belief.classes)
    if "random_state" in member.get_params(deep=False):
        member.set_params(random_state=int(rng.integers(2**31)))
    targets = belief.targets
    weights = rng.exponential(size=len(targets.nodes))
    return member.fit(belief.index.ids(targets.nodes), targets.rows, sample_weight=weights)
