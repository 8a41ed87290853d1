"""modAL's own samplers choose the nodes that their definitions name."""

from types import SimpleNamespace

import numpy as np
import pytest
from modAL import batch, disagreement, uncertainty
from modAL.models import ActiveLearner, Committee
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances

from skgraph_al import DiffusionClassifier, GraphActiveLearner

IDS = np.array([f"n{7 * i % 120}" for i in range(120)])[:, None]
POOL = np.arange(119, 39, -1)

ALONE = {
    uncertainty.uncertainty_sampling: lambda p: 1 - p.max(axis=1),
    uncertainty.margin_sampling: lambda p: -np.diff(np.sort(p))[:, -1],
    uncertainty.entropy_sampling: lambda p: entropy(p, axis=1),
}
TOGETHER = {
    disagreement.vote_entropy_sampling: lambda p: entropy(np.eye(3)[p.argmax(2)].mean(0), axis=1),
    disagreement.consensus_entropy_sampling: lambda p: entropy(p.mean(axis=0), axis=1),
    disagreement.max_disagreement_sampling: lambda p: entropy(p, p.mean(0), axis=2).max(axis=0),
}


@pytest.fixture(params=[ActiveLearner, GraphActiveLearner])
def taught(request, toy):
    def taught(sampler, rows=slice(12)):
        model = DiffusionClassifier(toy.adjacency, toy.features, node_ids=IDS, classes=toy.classes)
        return request.param(model, sampler, X_training=IDS[rows], y_training=toy.labels[rows])

    return taught


def assert_best(rows, scores):
    assert len(set(rows)) == 4
    assert_allclose(np.sort(scores[rows]), np.sort(scores)[-4:], atol=1e-5)


@pytest.mark.parametrize("sampler", ALONE)
def test_uncertainty(taught, sampler):
    learner = taught(sampler)
    rows, picked = learner.query(IDS[POOL], n_instances=4)
    assert_array_equal(picked, IDS[POOL[rows]])
    assert_best(rows, ALONE[sampler](learner.estimator.predict_proba(IDS)[POOL]))


@pytest.mark.parametrize("sampler", TOGETHER)
def test_disagreement(taught, sampler):
    members = [taught(uncertainty.margin_sampling, slice(i, i + 4)) for i in (0, 4, 8)]
    rows, _ = Committee(members, sampler).query(IDS[POOL], n_instances=4)
    probabilities = np.array([each.estimator.predict_proba(IDS)[POOL] for each in members])
    assert_best(rows, TOGETHER[sampler](probabilities))


def test_the_sampler_for_regressors_fails_as_on_any_classifier(taught):
    with pytest.raises(TypeError, match="return_std"):
        taught(disagreement.max_std_sampling).query(IDS[POOL])


@pytest.mark.parametrize("in_committee", [False, True])
def test_a_batch_is_spread_out_by_features_and_not_by_ids(taught, in_committee):
    learner = taught(batch.uncertainty_batch_sampling)
    asker = Committee([learner], batch.uncertainty_batch_sampling) if in_committee else learner
    rows, _ = asker.query(IDS[POOL], n_instances=4)

    distances = pairwise_distances(learner.estimator.node_features().matrix)[POOL]
    doubt = 1 - learner.estimator.predict_proba(IDS)[POOL].max(axis=1)
    for step, row in enumerate(rows):
        alpha = (len(POOL) - step) / (len(POOL) + 12)
        nearest = distances[:, np.r_[:12, POOL[rows[:step]]]].min(axis=1)
        assert row == np.argmax(alpha * nearest / (1 + nearest) + (1 - alpha) * doubt)


def test_other_estimators_keep_their_batches(toy):
    X = toy.features.toarray()
    learner = ActiveLearner(LogisticRegression(), X_training=X[:12], y_training=toy.labels[:12])
    doubt = uncertainty.classifier_uncertainty(learner, X[POOL])
    plain = SimpleNamespace(on_transformed=False, X_training=X[:12])
    rows, _ = batch.uncertainty_batch_sampling(learner, X[POOL], n_instances=4)
    assert_array_equal(rows, batch.ranked_batch(plain, X[POOL], doubt, 4, "euclidean", None)[0])


@pytest.mark.parametrize("sampler", [*ALONE, batch.uncertainty_batch_sampling])
def test_matrix_form_scores_all_nodes_or_refuses(toy, sampler):
    X, y_semi = toy.features.toarray(), np.where(np.arange(120) < 12, toy.labels, -1)
    model = DiffusionClassifier(toy.adjacency)
    learner = ActiveLearner(model, sampler, X_training=X, y_training=y_semi)
    if sampler in ALONE:
        assert_best(learner.query(X, n_instances=4)[0], ALONE[sampler](model.predict_proba(X)))
    with pytest.raises(ValueError, match="node form"):
        learner.query(X[POOL])
    with pytest.raises(ValueError, match="node form"):
        learner.teach(X[20:21], toy.labels[20:21])
