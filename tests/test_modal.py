"""modAL's stock classes, on whatever scikit-learn is installed."""

import pickle
import subprocess
import sys

import modAL.disagreement
import modAL.uncertainty
import numpy as np
import pytest
from modAL.models import ActiveLearner, Committee

from skgraph_al.strategies import IGP, QueryByCommittee, answer_targets, propose_class


@pytest.mark.parametrize("sampler", ["uncertainty", "margin", "entropy"])
def test_modals_own_samplers(gcn, toy, sampler):
    learner = ActiveLearner(gcn, getattr(modAL.uncertainty, f"{sampler}_sampling"))
    pool = toy.nodes
    for _ in range(4):
        positions, picked = learner.query(pool, n_instances=6)
        learner.teach(picked, toy.labels[picked[:, 0]])
        pool = np.delete(pool, positions, axis=0)
    assert learner.score(toy.nodes, toy.labels) > 0.85


@pytest.mark.parametrize(
    "strategy", [IGP(), QueryByCommittee(), modAL.disagreement.vote_entropy_sampling]
)
def test_a_committee_learns_from_yes_and_no(stock_learner, toy, known, strategy):
    committee = Committee([stock_learner(IGP(), random_state=seed) for seed in range(2)], strategy)
    _, picked = committee.query(np.delete(toy.nodes, known, axis=0), n_instances=4)
    asked = propose_class(committee, picked)
    committee.teach(
        picked, answer_targets(committee, picked, asked, asked == toy.labels[picked[:, 0]])
    )
    assert [len(member.estimator.targets_.nodes) for member in committee] == [22, 22]
    assert committee.score(toy.nodes, toy.labels) > 0.85


def test_teach_works_after_unpickling_in_a_new_process(stock_learner):
    script = (
        "import pickle, sys, numpy; learner = pickle.load(sys.stdin.buffer);"
        "learner.teach(numpy.array([[119]]), numpy.eye(3)[:1]); print(len(learner.y_training))"
    )
    pickled = pickle.dumps(stock_learner(modAL.uncertainty.margin_sampling))
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", script], input=pickled, capture_output=True
    )
    assert done.stdout.strip() == b"19", done.stderr
