"""IGP's default score: a question's information, times the uncovered part of its reach."""

import numpy as np

from skgraph_al.graph import Influence
from skgraph_al.strategies._base import Picks, highest, round_generator
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._starvation import answer_counts
from skgraph_al.strategies._uncertainty import uncertainty

# A node that takes a sixth of its representation from settled nodes is 1 / e as worth reaching.
_COVERAGE = 6
# Open nodes per asked node, above which a pool counts as large.
_LARGE_POOL = 20
# This many columns cross a graph in about the time of one.
_SHORTLIST = 16


def choose_by_coverage(
    belief: Belief, influence: Influence, nodes: np.ndarray, beliefs: np.ndarray, n_instances: int
) -> Picks:
    """Return the greedy batch, without a pass over the graph for each pick.

    A pick only ever lowers other nodes' uncovered reach, so an old reach gives an upper bound on
    the score. Only a shortlist is kept exact, and it is renewed when a bound outside it leads.
    """
    worth = uncertainty(beliefs * belief.is_askable[nodes], "answer_entropy")
    worth = (worth * _jitter(belief, nodes, n_instances)).astype(np.float32)
    unknown = np.exp(-_COVERAGE * influence.spread(~belief.is_open))
    effort = (np.add(*answer_counts(belief.targets)) + 1).astype(np.float32)
    rarity = beliefs @ (1 / effort)
    chosen: list[int] = []
    scores = []

    def score(uncovered: np.ndarray) -> np.ndarray:
        values = worth * np.sqrt(effort.mean() * rarity) * uncovered
        values[chosen] = -np.inf
        return values

    while len(chosen) < n_instances:
        uncovered = influence.collect(unknown)[nodes]
        shortlist = highest(current := score(uncovered), _SHORTLIST)[0].tolist()
        reach = influence.dense_reach(nodes[shortlist])
        pick = shortlist[0]
        while len(chosen) < n_instances and pick in shortlist:
            chosen.append(pick)
            scores.append(current[pick])
            unknown *= np.exp(-_COVERAGE * reach[shortlist.index(pick)])
            uncovered[shortlist] = reach @ unknown
            asked = beliefs[pick].argmax()
            rarity -= beliefs[:, asked] / (effort[asked] * (effort[asked] + 1))
            effort[asked] += 1
            current = score(uncovered)
            pick = int(current.argmax())
    return np.array(chosen), np.array(scores)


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
