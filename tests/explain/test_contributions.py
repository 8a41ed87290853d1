import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.special import softmax

from skgraph_al import DiffusionClassifier, M3SClassifier, SGCClassifier
from skgraph_al.explain import contributions

converged_sgc = partial(SGCClassifier, tol=None, max_iter=300, random_state=0)
LINEAR = pytest.mark.parametrize("make", [DiffusionClassifier, converged_sgc], ids=["PPR", "SGC"])


@LINEAR
@pytest.mark.parametrize("directed", [False, True])
def test_both_accounts_add_up_to_the_prediction(make, directed, fit, toy):
    model = fit(make, adjacency=sp.triu(toy.adjacency), directed=directed)
    why = contributions(model, "p77")
    proba = model.predict_proba(["p77"])[0]
    assert_allclose(softmax(why.by_node.sum() + why.intercept), proba, atol=1e-4)
    assert_allclose(softmax(why.by_answer.sum() + why.intercept), proba, atol=0.01)
    assert why.remainder_share < 0.02
    assert [why.runner_up, why.prediction] == model.classes_[proba.argsort()[-2:]].tolist()

    lead = why.intercept[why.prediction] - why.intercept[why.runner_up] + why.support().sum()
    assert lead == pytest.approx(np.diff(np.log(np.sort(proba)))[-1], abs=1e-3)
    assert why.support("answer").abs().is_monotonic_decreasing


def test_a_node_adds_what_is_lost_without_its_features(fit, toy):
    model = fit(converged_sgc, scale_features=None, max_iter=20)
    why = contributions(model, "p77")
    hops = sp.csgraph.shortest_path(toy.adjacency, unweighted=True, indices=77)
    assert set(why.by_node.index) == {f"p{k}" for k in np.flatnonzero(hops <= 2)}
    source = np.flatnonzero(hops == 1)[0]
    without = sp.diags_array(1.0 * (np.arange(120) != source)) @ toy.features
    expected = softmax(why.scores - why.by_node.loc[f"p{source}"] + why.intercept)
    assert_allclose(model.predict_proba(["p77"], features=without)[0], expected, atol=1e-5)


@LINEAR
def test_a_no_counts_against_the_refused_class(make, toy):
    rows = np.eye(3)[toy.labels[:30]]
    refused = (toy.labels[0] + 1) % 3
    rows[0] = np.arange(3) != refused
    why = contributions(make(toy.adjacency, toy.features).fit(toy.nodes[:30], rows), 0)
    assert why.by_answer.loc[0, refused] < 0
    assert why.answers.tolist() == [None, *toy.labels[1:30]]
    assert why.remainder_share < 0.05


def test_what_the_answers_cannot_account_for_is_the_remainder(fit):
    assert contributions(fit(converged_sgc, max_iter=2), "p77").remainder_share > 0.2
    assert contributions(fit(converged_sgc, weight_decay=0, max_iter=2), "p77").remainder_share == 1


def test_scores_of_about_zero_leave_no_remainder_to_speak_of(fit):
    why = contributions(fit(DiffusionClassifier), "p77")
    faint = replace(why, scores=1e-9 * why.scores, by_answer=0 * why.by_answer)
    assert faint.remainder_share < 1e-5
    assert repr(pickle.loads(pickle.dumps(why))) == repr(why)


def test_pseudo_labels_are_marked(fit, papers):
    def make(**data):
        return M3SClassifier(DiffusionClassifier(**data), n_stages=1, self_check=False)

    is_pseudo = contributions(fit(make), "p77").is_pseudo
    assert is_pseudo.any()
    assert is_pseudo.index[~is_pseudo].tolist() == papers[:30].tolist()


def test_bad_arguments_are_named(model, fit):
    with pytest.raises(TypeError, match=r"got GCNClassifier.*use GraphMask"):
        contributions(model, "p0")
    why = contributions(fit(DiffusionClassifier), "p0")
    with pytest.raises(ValueError, match="against must be one of"):
        why.support(against="dance")
    with pytest.raises(ValueError, match="by must be one of"):
        why.support(by="edge")
