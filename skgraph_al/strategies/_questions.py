"""From picked nodes to yes/no questions, and from their answers to label rows."""

from typing import Any

import numpy as np

from skgraph_al._threads import threads_for
from skgraph_al.labels import answer_rows, answer_sets, check_answers, encode_classes
from skgraph_al.strategies._base import Strategy, best_askable
from skgraph_al.strategies._belief import Belief


def propose_class(learner: Any, nodes: Any) -> np.ndarray:
    """Return the class to ask about for each node id.

    It is the likeliest class that no answer has ruled out, once classes with few confirmed nodes
    are scaled up. So no question comes twice, and no class starves.
    """
    belief = Belief(learner)
    positions = belief.index.positions(nodes)
    settled = positions[~belief.is_askable[positions].any(axis=1)]
    if len(settled):
        raise ValueError(
            f"The nodes {belief.index.ids(settled)[:5].tolist()} are settled, so any question "
            "would be a repeat. Drop settled nodes from the pool, or use a skgraph_al strategy."
        )
    strategy = getattr(learner, "query_strategy", None)
    if isinstance(strategy, Strategy):
        with threads_for(len(belief.is_open)):
            preferences = strategy.class_preferences(belief, positions)
    else:
        preferences = belief.question_probabilities(positions)
    return belief.classes[best_askable(belief, positions, preferences)]


def answer_targets(learner: Any, nodes: Any, classes: Any, yes: Any) -> np.ndarray:
    """Return the rows to teach for the answers to "is `nodes[i]` of class `classes[i]`?".

    A "yes" gives a one-hot row. A "no" gives the learner's present belief with that class set to
    zero, normalised: the soft label of the IGP paper. That belief is the one that chose the
    question, with starved classes scaled up. For `DiffusionClassifier`, and any classifier with an
    `error_rate`, a "no" gives the set of all other classes instead.

    Returns
    -------
    ndarray of shape (n_answers, n_classes)
    """
    belief = Belief(learner)
    positions = belief.index.positions(nodes)
    asked, answers = encode_classes(classes, belief.classes), check_answers(yes)
    if not len(positions) == len(asked) == len(answers):
        raise ValueError(
            f"Got {len(positions)} nodes, {len(asked)} classes and {len(answers)} answers; each "
            "question needs one of each."
        )
    if belief.error_rate or getattr(belief.estimators[0], "learns_no_as_set", False):
        return answer_sets(len(belief.classes), asked, answers).astype(float)
    # A label is never rewritten, so the model's neglect of a starved class must not get into it.
    is_rescued = getattr(getattr(learner, "query_strategy", None), "rescue_starved", True)
    beliefs = (
        belief.question_probabilities(positions) if is_rescued else belief.probabilities[positions]
    )
    return answer_rows(beliefs.astype(float), belief.candidates[positions], asked, answers)
